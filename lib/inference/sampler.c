/* Draws, and an estimate of log Z, from chains that have been warmed up. */
#include <unnorm/sampler.h>

#include "core/input.h"
#include "inference/chains.h"
#include "inference/tails.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/products.h"

typedef struct diagnostics {
    double acceptance, step, correlation, effective_chains;
} diagnostics;

struct unnorm_sampler {
    uint64_t seed;
    int64_t n_chains, n_warmup, thinning, n_temperatures;
    diagnostics latest;
};

unnorm_status unnorm_sampler_create(unnorm_sampler **sampler) {
    UN_REQUIRE(sampler);
    unnorm_sampler *made = un_allocate(1, sizeof *made);
    if (!made)
        return UNNORM_ERROR_MEMORY;
    *made = (unnorm_sampler){.n_chains = 256,
                             .n_warmup = 200,
                             .thinning = 5,
                             .n_temperatures = 1000,
                             .latest = {NAN, NAN, NAN, NAN}};
    *sampler = made;
    return UNNORM_OK;
}

void unnorm_sampler_free(unnorm_sampler *sampler) {
    un_free(sampler);
}

unnorm_status unnorm_sampler_set_seed(unnorm_sampler *sampler, uint64_t seed) {
    UN_REQUIRE(sampler);
    sampler->seed = seed;
    return UNNORM_OK;
}

static unnorm_status set_count(const char *name, int64_t value, int64_t least, int64_t *count) {
    UN_TRY(un_check_range(name, value, least, UN_MAX_SIZE / 2));
    *count = value;
    return UNNORM_OK;
}

unnorm_status unnorm_sampler_set_chains(unnorm_sampler *sampler, int64_t n_chains) {
    UN_REQUIRE(sampler);
    return set_count("n_chains", n_chains, 1, &sampler->n_chains);
}

unnorm_status unnorm_sampler_set_warmup(unnorm_sampler *sampler, int64_t n_transitions) {
    UN_REQUIRE(sampler);
    return set_count("the warm-up", n_transitions, 20, &sampler->n_warmup);
}

unnorm_status unnorm_sampler_set_thinning(unnorm_sampler *sampler, int64_t n_transitions) {
    UN_REQUIRE(sampler);
    return set_count("the thinning", n_transitions, 1, &sampler->thinning);
}

unnorm_status unnorm_sampler_set_temperatures(unnorm_sampler *sampler, int64_t n_temperatures) {
    UN_REQUIRE(sampler);
    return set_count("n_temperatures", n_temperatures, 1, &sampler->n_temperatures);
}

double unnorm_sampler_acceptance(const unnorm_sampler *sampler) {
    return sampler ? sampler->latest.acceptance : NAN;
}

double unnorm_sampler_step(const unnorm_sampler *sampler) {
    return sampler ? sampler->latest.step : NAN;
}

double unnorm_sampler_correlation(const unnorm_sampler *sampler) {
    return sampler ? sampler->latest.correlation : NAN;
}

double unnorm_sampler_effective_chains(const unnorm_sampler *sampler) {
    return sampler ? sampler->latest.effective_chains : NAN;
}

static unnorm_status check_model(const unnorm_model *model) {
    UN_REQUIRE(model);
    if (!model->kind->energy)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                       "the %s model has no unnormalised density for chains to follow",
                       model->kind->name);
    if (model->kind->energy->interior_only)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                       "the %s model is a density only away from the borders of a row, so it has "
                       "neither samples nor a log Z",
                       model->kind->name);
    UN_TRY(un_model_check_ready(model));
    /* Chains that start at the data can stay in a local mode and never find the way out. */
    const char *reason = NULL;
    UN_TRY(un_find_divergence(model, &reason));
    if (!reason)
        UN_TRY(un_find_rising_tail(model, NULL, 0, &reason));
    if (reason)
        return UN_FAIL(UNNORM_ERROR_NUMERIC, "the model cannot be normalised, because %s", reason);
    return UNNORM_OK;
}

static unnorm_status check_unconditional(const unnorm_model *model, const char *cure) {
    if (un_count_columns(model).given > 0)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                       "the model is conditional on its given columns, so %s", cure);
    return UNNORM_OK;
}

static unnorm_status start(const unnorm_sampler *sampler, const unnorm_model *model,
                           un_arena *arena, un_chains *chains) {
    const un_random random = un_random_seeded(sampler->seed);
    const int64_t n_chains = un_round_up(sampler->n_chains, UN_LANE_MULTIPLE);
    UN_TRY(un_chains_open(model, n_chains, &random, arena, chains));
    return un_chains_warm_up(chains, sampler->n_warmup);
}

/* One draw from every chain, on its way to the caller. */
typedef struct collector {
    const unnorm_model *model;
    const un_space *space; /* In the data's coordinates. */
    int64_t width;         /* The kept coordinates, then those that whitening dropped. */
    int64_t period;        /* After how many chains the given values repeat; 0 if there are none. */
    double *z;             /* n_chains × width */
    double *previous;      /* n_chains × m, of u − centre */
    double *lagged, *squares; /* For each coordinate, sums for the correlation. */
    un_random random;
} collector;

static double coordinate_of(const un_chains *c, int64_t chain, int64_t j) {
    const un_chain_group *group = &c->groups[chain / c->groups[0].lanes];
    return group->now.u[j * group->lanes + chain % c->groups[0].lanes];
}

/* Chains with different given values have different means. So the correlation is then that of the
 * difference between two chains with the same values, whose mean is 0. */
static void gather(const un_chains *c, collector *h, bool has_previous) {
    un_chains_positions(c, h->width, h->z);
    for (int64_t i = h->period; i < c->n_chains; i++) {
        double *previous = h->previous + i * c->m;
        for (int64_t j = 0; j < c->m; j++) {
            const double centre = h->period ? coordinate_of(c, i - h->period, j) : c->centres[j];
            const double offset = coordinate_of(c, i, j) - centre;
            h->lagged[j] += offset * previous[j];
            h->squares[j] += has_previous ? (offset * offset + pow(previous[j], 2)) / 2 : 0;
            previous[j] = offset;
        }
        un_random_normals(&h->random, h->z + i * h->width + c->m, h->width - c->m);
    }
}

/* With whitening, x = mean + Σ zⱼ √varianceⱼ axisⱼ. */
static void to_raw(const collector *h, int64_t n, double *rows) {
    const unnorm_model *model = h->model;
    const int64_t d = model->sizes[UN_N_FEATURES];
    const un_map map = un_input_map(model);
    if (!un_whitens(model)) {
        for (int64_t i = 0; i < n * d; i++)
            rows[i] = un_unmap(&map, i % d, h->z[i]);
        un_space_retract(h->space, un_row_cells(rows, n, d));
        return;
    }
    for (int64_t i = 0; i < n * h->width; i++)
        h->z[i] *= sqrt(un_values(model, UN_VARIANCES)[i % h->width]);
    un_gemm_f64(UN_A_B, n, d, h->width, h->z, un_values(model, UN_AXES), 0, rows);
    for (int64_t i = 0; i < n; i++)
        un_add_scaled(d, 1, map.shift, rows + i * d);
}

static unnorm_status draw(unnorm_sampler *sampler, const unnorm_model *model, un_chains *c,
                          un_output output) {
    const int64_t d = model->sizes[UN_N_FEATURES], batch_length = c->n_chains * d;
    const int64_t width = un_whitens(model) ? model->sizes[UN_RANK] : d;
    UN_ARENA(arena);
    un_space *space = NULL;
    UN_TRY(un_raw_space(model, &arena, &space));
    collector h = {.model = model,
                   .space = space,
                   .width = width,
                   .period = space->counts.given > 0 ? output.length / d : 0,
                   .z = un_matrix(&arena, c->n_chains, width),
                   .previous = un_matrix(&arena, c->n_chains, c->m),
                   .lagged = un_vector(&arena, c->m),
                   .squares = un_vector(&arena, c->m),
                   .random = un_random_seeded(sampler->seed)};
    double *batch = un_matrix(&arena, c->n_chains, d);
    UN_TRY(arena.status);
    double accepted = 0, n_transitions = 0;
    gather(c, &h, false);
    for (int64_t done = 0; done < output.length; done += batch_length) {
        for (int64_t t = 0; t < sampler->thinning; t++, n_transitions++) {
            double acceptance = 0;
            UN_TRY(un_chains_advance(c, 1, &acceptance));
            accepted += acceptance;
        }
        gather(c, &h, true);
        to_raw(&h, c->n_chains, batch);
        un_copy(un_min(batch_length, output.length - done), batch, (double *)output.values + done);
    }
    diagnostics *found = &sampler->latest;
    *found = (diagnostics){accepted / n_transitions, c->step, -1, NAN};
    for (int64_t j = 0; j < c->m; j++)
        if (!un_is_given(c->space->of_column[j]))
            found->correlation = fmax(found->correlation, h.lagged[j] / h.squares[j]);
    return UNNORM_OK;
}

unnorm_status unnorm_sampler_draw(unnorm_sampler *sampler, const unnorm_model *model,
                                  int64_t n_rows, double *rows, int64_t length) {
    UN_REQUIRE(sampler);
    UN_TRY(check_model(model));
    UN_TRY(check_unconditional(model, "each draw needs their values"));
    const int64_t d = model->sizes[UN_N_FEATURES];
    UN_TRY(un_check_range("n_rows", n_rows, 1, INT64_MAX));
    UN_REQUIRE(rows);
    UN_TRY(un_check_length("rows", length, un_times(n_rows, d)));
    UN_ARENA(arena);
    un_chains c;
    UN_TRY(start(sampler, model, &arena, &c));
    return draw(sampler, model, &c, (un_output){rows, length});
}

static unnorm_status draw_given(unnorm_sampler *sampler, const unnorm_model *model,
                                un_random random, const double *given, int64_t n_rows,
                                double *rows) {
    UN_ARENA(arena);
    un_chains c;
    const int64_t n_chains = un_round_up(n_rows + sampler->n_chains, UN_LANE_MULTIPLE);
    UN_TRY(un_chains_open(model, n_chains, &random, &arena, &c));
    un_chains_give(&c, given, n_rows);
    UN_TRY(un_chains_warm_up(&c, sampler->n_warmup));
    return draw(sampler, model, &c, (un_output){rows, n_rows * model->sizes[UN_N_FEATURES]});
}

unnorm_status unnorm_sampler_draw_given(unnorm_sampler *sampler, const unnorm_model *model,
                                        const double *given, int64_t n_rows, int64_t n_given,
                                        double *rows, int64_t length) {
    enum {
        MOST_CHAINS = 4096
    };
    UN_REQUIRE(sampler);
    UN_TRY(check_model(model));
    UN_REQUIRE(given);
    UN_REQUIRE(rows);
    const int64_t d = model->sizes[UN_N_FEATURES], width = un_count_columns(model).given;
    UN_TRY(un_check_range("n_rows", n_rows, 1, INT64_MAX));
    if (n_given != width || width == 0)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "the model has %" PRId64 " given columns, but values came for %" PRId64,
                       width, n_given);
    UN_TRY(un_check_length("rows", length, un_times(n_rows, d)));
    for (int64_t i = 0; i < n_rows * width; i++)
        if (!isfinite(given[i]))
            return UN_FAIL(UNNORM_ERROR_DATA, "row %" PRId64 " of the given values is not finite",
                           i / width);
    const un_random random = un_random_seeded(sampler->seed);
    for (int64_t first = 0; first < n_rows; first += MOST_CHAINS)
        UN_TRY(draw_given(sampler, model, un_random_branch(&random, first), given + first * width,
                          un_min(MOST_CHAINS, n_rows - first), rows + first * d));
    return UNNORM_OK;
}

/* Z is the mean weight, and the standard error of its logarithm is the weights' relative one. */
static unnorm_status average_weights(const un_chains *c, double *log_partition, double *error,
                                     double *effective_chains) {
    const double *log_weights = c->groups[0].log_weights, n = (double)c->n_chains;
    double largest = -INFINITY, sum = 0, squares = 0;
    for (int64_t i = 0; i < c->n_chains; i++)
        largest = fmax(largest, log_weights[i]);
    for (int64_t i = 0; i < c->n_chains; i++) {
        sum += exp(log_weights[i] - largest);
        squares += exp(2 * (log_weights[i] - largest));
    }
    *log_partition = largest + log(sum / n);
    if (!isfinite(*log_partition))
        return UN_FAIL(UNNORM_ERROR_NUMERIC, "the weights of annealing are not finite; declare the "
                                             "domain on which the log-density is finite");
    *effective_chains = sum * sum / squares;
    *error = sqrt(fmax(0, n / *effective_chains - 1) / (n - 1));
    return UNNORM_OK;
}

/* The warm-up's chains only choose q and the step. Fresh ones anneal, with nothing adapting, so
 * that the estimate of Z has no bias. */
unnorm_status unnorm_sampler_anneal(unnorm_sampler *sampler, unnorm_model *model,
                                    double *log_partition, double *standard_error) {
    UN_REQUIRE(sampler);
    UN_TRY(check_model(model));
    UN_TRY(check_unconditional(model, "its log Z differs from row to row"));
    UN_ARENA(arena);
    un_chains c;
    UN_TRY(start(sampler, model, &arena, &c));
    UN_TRY(un_chains_restart(&c));
    diagnostics found = {0, c.step, NAN, NAN};
    const double n_temperatures = (double)sampler->n_temperatures;
    for (int64_t t = 1; t <= sampler->n_temperatures; t++) {
        double acceptance = 0;
        UN_TRY(un_chains_advance(&c, (double)t / n_temperatures, &acceptance));
        found.acceptance += acceptance / n_temperatures;
    }
    double estimate = 0, error = 0;
    UN_TRY(average_weights(&c, &estimate, &error, &found.effective_chains));
    sampler->latest = found;
    if (model->partition_origin != UN_PARTITION_EXACT) {
        model->log_partition = estimate;
        model->log_partition_error = error;
        model->partition_origin = UN_PARTITION_ANNEALED;
    }
    if (log_partition)
        *log_partition = estimate + un_input_log_partition(model);
    if (standard_error)
        *standard_error = error;
    return UNNORM_OK;
}
