#include <stdatomic.h>
#include <stdio.h>

#include "base/system.h"
#include "base/threads.h"
#include "support/testing.h"

enum {
    N_PIECES = 300,
    MOST_THREADS = 5
};

typedef struct record {
    int64_t first_failing;
    _Atomic int64_t n_started, n_clashes;
    _Atomic int64_t holder[MOST_THREADS * (1 + UN_MOST_SPARE_SLOTS)]; /* The piece, plus 1. */
    int64_t n_merged, merged[N_PIECES];
    int64_t awaited; /* The first piece does not end until so many have started. */
} record;

static unnorm_status work(void *context, int64_t piece, int64_t slot) {
    record *r = context;
    r->n_started++;
    if (piece >= r->first_failing)
        return UN_FAIL(UNNORM_ERROR_DATA, "piece %" PRId64 " failed", piece);
    r->n_clashes += atomic_exchange(&r->holder[slot], piece + 1) != 0;
    for (int waited = 0; piece == 0 && r->n_started < r->awaited && waited < 20000; waited++)
        un_system_sleep(1);
    if (piece == 0)
        r->awaited = r->n_started;
    if (piece % 37 == 1)
        un_system_sleep(1);
    return UNNORM_OK;
}

static void merge(void *context, int64_t slot) {
    record *r = context;
    r->merged[r->n_merged++] = atomic_exchange(&r->holder[slot], 0) - 1;
}

static void assert_merged_in_order(const record *r, int64_t count) {
    assert_int_equal(r->n_clashes, 0);
    assert_int_equal(r->n_merged, count);
    for (int64_t i = 0; i < count; i++)
        assert_int_equal(r->merged[i], i);
}

TEST(pieces_keep_their_slots_until_they_are_merged_in_order) {
    for (int64_t n_threads = 1; n_threads <= MOST_THREADS; n_threads++)
        for (int64_t n_spare = 0; n_spare <= UN_MOST_SPARE_SLOTS; n_spare++)
            for (int64_t count = 3; count <= N_PIECES; count *= 10) {
                record r = {.first_failing = N_PIECES};
                ok(un_run_loop(&(un_loop){count, n_threads, &r, work, merge, n_spare}));
                assert_merged_in_order(&r, count);
            }
}

TEST(the_first_failure_is_reported_and_ends_the_merging) {
    for (int64_t first = 0; first < 100; first += 19) {
        record r = {.first_failing = first};
        char message[64];
        snprintf(message, sizeof message, "piece %" PRId64 " failed", first);
        assert_int_equal(un_run_loop(&(un_loop){N_PIECES, MOST_THREADS, &r, work, merge, 2}),
                         UNNORM_ERROR_DATA);
        assert_string_equal(unnorm_last_error(), message);
        assert_merged_in_order(&r, first);
    }
}

TEST(a_thread_fills_its_spare_slots_while_another_is_held_up) {
    ok(unnorm_set_threads(2));
    if (unnorm_threads() < 2)
        skip();
    const int64_t expected = 2 + UN_MOST_SPARE_SLOTS;
    record r = {.first_failing = N_PIECES, .awaited = expected};
    ok(un_run_loop(&(un_loop){N_PIECES, 2, &r, work, merge, UN_MOST_SPARE_SLOTS}));
    assert_int_equal(r.awaited, expected);
    assert_merged_in_order(&r, N_PIECES);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_keep_their_slots_until_they_are_merged_in_order),
        cmocka_unit_test(the_first_failure_is_reported_and_ends_the_merging),
        cmocka_unit_test(a_thread_fills_its_spare_slots_while_another_is_held_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
