/* Grid checks of saving, stopping, running out of memory, and running in parallel. */
#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

#include "core/model.h"
#include "support/allocations.h"
#include "support/grid_checks.h"
#include "support/shards.h"

void saving_loses_nothing(const grid_case *c) {
    const double *rows = grid_rows(c, c->n_rows);
    unnorm_model *model = grid_fit(c, data_of(rows, c->n_rows, c->n_cols)), *loaded = NULL;
    ok(unnorm_model_set_text(model, "größe, 007,\n\"x\""));
    const int64_t length = unnorm_model_byte_count(model);
    void *bytes = zeroed(length, 1);
    ok(unnorm_model_to_bytes(model, bytes, length));
    ok(unnorm_model_from_bytes(bytes, length, &loaded));
    assert_true(same_model(keep_model(loaded), model));
    assert_string_equal(unnorm_model_text(loaded), unnorm_model_text(model));
    const char *name = NULL;
    for (int64_t i = 0; (name = unnorm_model_array_name(model, i)); i++)
        assert_memory_equal(array_of(loaded, name), array_of(model, name),
                            length_of(model, name) * sizeof(double));
    if (c->attach)
        c->attach(loaded);
    assert_behaves_alike(loaded, model, rows, 0);
}

static unnorm_status cancel_at_two(void *user, int64_t iteration, double objective,
                                   const unnorm_model *model) {
    (void)objective;
    if (iteration < 2)
        return UNNORM_OK;
    UN_TRY(unnorm_model_clone(model, user));
    return UNNORM_CANCELLED;
}

static unnorm_status interrupt_when_due(void *user) {
    return --*(int64_t *)user < 0 ? UNNORM_CANCELLED : UNNORM_OK;
}

/* Wherever an interruption falls, the model is either untouched or usable. */
static void check_interruptions(const grid_case *c, const double *rows, const unnorm_data *data) {
    for (int64_t n_polls = 0; n_polls < 12; n_polls++) {
        unnorm_model *model = grid_model(c);
        int64_t left = n_polls;
        unnorm_set_interrupt(interrupt_when_due, &left);
        const unnorm_status status =
            unnorm_fit(grid_estimator(c, FEW_ITERATIONS), model, data, NULL);
        unnorm_set_interrupt(NULL, NULL);
        if (status == UNNORM_CANCELLED) {
            assert_true(same_model(model, grid_model(c)));
            continue;
        }
        ok(status);
        assert_true(n_polls > 0);
        assert_true(isfinite(un_largest(N_PROBES, behaviour(model, rows))));
    }
}

void stopped_fits_carry_on(const grid_case *c) {
    const double *rows = grid_rows(c, c->n_rows);
    const unnorm_data *data = data_of(rows, c->n_rows, c->n_cols);
    check_interruptions(c, rows, data);

    unnorm_model *limited = grid_model(c), *cancelled = grid_model(c), *seen = NULL;
    const unnorm_report *first = fit(grid_estimator(c, 2), limited, data);
    if (unnorm_report_stop(first) == UNNORM_STOP_CONVERGED)
        return;
    assert_int_equal(unnorm_report_stop(first), UNNORM_STOP_ITERATION_LIMIT);
    assert_int_equal(unnorm_report_iterations(first), 2);
    assert_true(warned(first, UNNORM_WARNING_NOT_CONVERGED, "2 iterations"));

    unnorm_estimator *estimator = grid_estimator(c, FEW_ITERATIONS);
    ok(unnorm_estimator_set_progress(estimator, cancel_at_two, &seen));
    const unnorm_report *stopped = fit(estimator, cancelled, data);
    assert_int_equal(unnorm_report_stop(stopped), UNNORM_STOP_CANCELLED);
    assert_behaves_alike(keep_model(seen), cancelled, rows, 1e-10);

    ok(unnorm_estimator_set_progress(estimator, NULL, NULL));
    ok(unnorm_estimator_set_warm_start(estimator, true));
    const unnorm_report *second = fit(estimator, limited, data);
    double *trace = doubles(unnorm_report_trace_length(second));
    ok(unnorm_report_trace(second, trace, unnorm_report_trace_length(second)));
    const double reached = unnorm_report_objective(first);
    assert_true(trace[0] <= reached + 1e-6 * (1 + fabs(reached)));
    assert_true(unnorm_report_objective(second) < reached);
}

typedef struct handles {
    unnorm_model *model, *blank, *loaded;
    unnorm_estimator *estimator;
    unnorm_data *data;
    unnorm_report *report;
    bool fit_failed;
} handles;

static unnorm_status use_model(const grid_case *c, const double *rows, double *buffer,
                               int64_t buffer_length, handles *h) {
    UN_TRY(c->create(&h->model));
    UN_TRY(unnorm_model_clone(h->model, &h->blank));
    UN_TRY(c->estimator(&h->estimator));
    UN_TRY(unnorm_estimator_set_max_iterations(h->estimator, 1));
    UN_TRY(unnorm_data_from_f64(rows, c->n_rows, c->n_cols, c->n_cols, 1, &h->data));
    h->fit_failed = true;
    UN_TRY(unnorm_fit(h->estimator, h->model, h->data, &h->report));
    h->fit_failed = false;

    const un_kind *kind = h->model->kind;
    int64_t width = 0;
    if (kind->transform) {
        UN_TRY(unnorm_transform_width(h->model, &width));
        assert_true(c->n_rows * width <= buffer_length);
        UN_TRY(unnorm_transform(h->model, h->data, buffer, c->n_rows * width));
    }
    if (kind->energy)
        UN_TRY(unnorm_grad_log_density(h->model, h->data, buffer, c->n_rows * c->n_cols));
    if (kind->log_density)
        UN_TRY(unnorm_log_density(h->model, h->data, buffer, c->n_rows));
    const int64_t n_bytes = unnorm_model_byte_count(h->model);
    assert_true(n_bytes <= 8 * buffer_length);
    UN_TRY(unnorm_model_to_bytes(h->model, buffer, n_bytes));
    return unnorm_model_from_bytes(buffer, n_bytes, &h->loaded);
}

void failed_allocations_are_clean(const grid_case *c) {
    const double *rows = grid_rows(c, c->n_rows);
    const int64_t buffer_length = c->n_rows * (8 * c->n_cols + 64);
    double *buffer = doubles(buffer_length);
    ok(unnorm_set_threads(1));
    allocation_tally tally = {.refused = true};
    for (int64_t refuse = 0; tally.refused; refuse += 1 + refuse / 600) {
        handles h = {0};
        watch_allocations(refuse);
        const unnorm_status status = use_model(c, rows, buffer, buffer_length, &h);
        const bool unchanged = !h.fit_failed || (!h.report && same_model(h.model, h.blank));
        unnorm_model_free(h.model);
        unnorm_model_free(h.blank);
        unnorm_model_free(h.loaded);
        unnorm_estimator_free(h.estimator);
        unnorm_data_free(h.data);
        unnorm_report_free(h.report);
        tally = stop_watching();
        fails(status, tally.refused ? UNNORM_ERROR_MEMORY : UNNORM_OK,
              tally.refused ? "memory" : "");
        assert_true(unchanged);
        assert_int_equal(tally.n_held, 0);
    }
    ok(unnorm_set_threads(0));
}

static unnorm_status fit_resized(const unnorm_model *like, const int64_t *sizes,
                                 const unnorm_estimator *estimator, const unnorm_data *data) {
    unnorm_model resized = *like, *model = NULL;
    memcpy(resized.requested, sizes, sizeof resized.requested);
    UN_TRY(unnorm_model_clone(&resized, &model));
    unnorm_status status = un_model_refresh(model);
    if (status == UNNORM_OK)
        status = unnorm_fit(estimator, model, data, NULL);
    unnorm_model_free(model);
    return status;
}

/* Each size in turn is the largest there is. The machine has room for one vector of that length,
 * but not for the model, so filling any part first would be time lost. */
void impossible_sizes_are_refused_at_once(const grid_case *c) {
    const unnorm_model *like = grid_model(c);
    const unnorm_estimator *estimator = grid_estimator(c, 1);
    const double *rows = grid_rows(c, c->n_rows);
    ok(unnorm_set_threads(1));
    for (int i = 0; like->kind->sizes[i]; i++) {
        int64_t sizes[UN_MAX_SIZES];
        memcpy(sizes, like->requested, sizeof sizes);
        sizes[i] = UN_MAX_SIZE;
        unnorm_data *data = NULL;
        ok(unnorm_data_from_f64(rows, c->n_rows, sizes[UN_N_FEATURES], c->n_cols,
                                i != UN_N_FEATURES, &data));
        pretend_memory(9 * UN_MAX_SIZE);
        watch_allocations(-1);
        const unnorm_status status = fit_resized(like, sizes, estimator, keep_data(data));
        const allocation_tally tally = stop_watching();
        pretend_memory(0);
        assert_false(tally.refused);
        assert_int_equal(tally.n_held, 0);
        /* A model may have no use for one of its kind's sizes. */
        assert_true(status != UNNORM_OK || i != UN_N_FEATURES);
    }
    ok(unnorm_set_threads(0));
}

static unnorm_model *fit_on_threads(const grid_case *c, const unnorm_data *data, int n_threads) {
    unnorm_model *model = grid_model(c);
    ok(unnorm_set_threads(n_threads));
    fit(grid_estimator(c, 2), model, data);
    ok(unnorm_set_threads(0));
    return model;
}

void threads_do_not_matter(const grid_case *c) {
    const double *rows = grid_rows(c, c->many_rows);
    const unnorm_data *data = data_of(rows, c->many_rows, c->n_cols);
    const unnorm_model *serial = fit_on_threads(c, data, 1);
    assert_true(same_model(fit_on_threads(c, data, 2), serial));
    assert_true(same_model(
        fit_on_threads(c, stream_of(rows, NULL, c->many_rows, c->n_cols, 999), 5), serial));
}

static void check_in_a_fork(const shard *s, const unnorm_model *expected) {
#ifdef _WIN32
    (void)s;
    (void)expected;
#else
    const pid_t child = fork();
    if (child == 0) {
        alarm(300);
        const bool fitted = unnorm_fit(s->estimator, s->model, s->data, NULL) == UNNORM_OK;
        _exit(fitted && same_model(s->model, expected) ? 0 : 1);
    }
    int outcome = -1;
    assert_int_equal(waitpid(child, &outcome, 0), child);
    assert_int_equal(outcome, 0);
#endif
}

void forks_and_parallel_fits_finish(const grid_case *c) {
    unnorm_data *data = data_of(grid_rows(c, c->many_rows), c->many_rows, c->n_cols);
    const unnorm_model *expected = fit_on_threads(c, data, 2);
    shard fits[MAX_SHARDS];
    for (int i = 0; i < MAX_SHARDS; i++)
        fits[i] = (shard){grid_estimator(c, 2), grid_model(c), data};

    check_in_a_fork(fits, expected);
    fit_together(MAX_SHARDS, fits, false);
    for (int i = 0; i < MAX_SHARDS; i++) {
        ok(fits[i].status);
        assert_true(same_model(fits[i].model, expected));
    }
}
