#include "base/memory.h"
#include "support/allocations.h"
#include "support/testing.h"

static const int64_t LARGE = 300000000;

TEST(requests_that_fit_alone_are_refused_together) {
    pretend_memory(2 * LARGE);
    void *first = un_allocate(LARGE, 1);
    assert_non_null(first);
    fails(un_check_memory(LARGE, 0), UNNORM_ERROR_MEMORY, "GB");
    assert_null(un_allocate(LARGE, 1));
    un_free(first);
}

TEST(an_arena_counts_what_it_has_not_touched) {
    pretend_memory(10 * LARGE);
    UN_ARENA(arena);
    assert_non_null(un_take_uncleared(&arena, 6 * LARGE, 1));
    assert_null(un_take_uncleared(&arena, 6 * LARGE, 1));
    fails(arena.status, UNNORM_ERROR_MEMORY, "3.6 GB");
}

TEST(sizes_that_overflow_are_refused) {
    pretend_memory(0);
    assert_null(un_allocate(INT64_C(1) << 61, sizeof(double)));
    assert_null(un_allocate(-1, sizeof(double)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(requests_that_fit_alone_are_refused_together),
        cmocka_unit_test(an_arena_counts_what_it_has_not_touched),
        cmocka_unit_test(sizes_that_overflow_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
