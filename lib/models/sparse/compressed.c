/* The encoding calls, and codes as compressed sparse rows. Those are kept in pieces, one for each
 * run of rows, since their number is not known until the end. */
#include <string.h>

#include <unnorm/sparse_coding.h>

#include "models/sparse/sparse.h"
#include "numeric/dense.h"

typedef struct piece {
    struct piece *next;
    int64_t n_rows, count;
    int64_t *row_ends; /* Counted over all pieces. */
    int32_t *atoms;
    double *values;
} piece;

struct unnorm_codes {
    un_arena arena;
    unnorm_precision precision;
    int64_t k, n_rows, count;
    piece *first, **end;
};

static inline double code_at(const void *codes, unnorm_precision precision, int64_t i) {
    return precision == UNNORM_FLOAT ? ((const float *)codes)[i] : ((const double *)codes)[i];
}

static unnorm_status keep_run(void *context, const void *dense, int64_t n_rows) {
    unnorm_codes *codes = context;
    const unnorm_precision precision = codes->precision;
    const int64_t k = codes->k;
    int64_t count = 0;
    for (int64_t i = 0; i < n_rows * k; i++)
        count += code_at(dense, precision, i) != 0;
    /* Every code is written, and then kept or not, which needs one spare place and no branch. */
    int32_t *atoms = un_take_uncleared(&codes->arena, count + 1, sizeof *atoms);
    double *values = un_take_uncleared(&codes->arena, count + 1, sizeof *values);
    int64_t *row_ends = un_take_uncleared(&codes->arena, n_rows, sizeof *row_ends);
    piece *p = un_take(&codes->arena, 1, sizeof *p);
    UN_TRY(codes->arena.status);
    for (int64_t i = 0, kept = 0; i < n_rows; i++) {
        for (int32_t a = 0; a < k; a++) {
            const double value = code_at(dense, precision, i * k + a);
            atoms[kept] = a;
            values[kept] = value;
            kept += value != 0;
        }
        row_ends[i] = codes->count + kept;
    }
    *p = (piece){NULL, n_rows, count, row_ends, atoms, values};
    *codes->end = p;
    codes->end = &p->next;
    codes->n_rows += n_rows;
    codes->count += count;
    return UNNORM_OK;
}

static unnorm_status compress(un_view *view, const un_row_function *function,
                              unnorm_codes **codes) {
    unnorm_codes *made = un_allocate(1, sizeof *made);
    if (!made)
        return UNNORM_ERROR_MEMORY;
    *made =
        (unnorm_codes){.precision = view->precision, .k = function->n_outputs, .end = &made->first};
    const unnorm_status status = un_map_into(view, function, &(un_sink){keep_run, made});
    if (status == UNNORM_OK)
        *codes = made;
    else
        unnorm_codes_free(made);
    return status;
}

/* The codes go to `compressed`, unless that is NULL. */
static unnorm_status encode(const unnorm_model *model, const unnorm_data *data,
                            un_coding_request request, un_output dense, unnorm_codes **compressed) {
    UN_TRY(un_check_range("precision", dense.type, UNNORM_DOUBLE, UNNORM_FLOAT));
    UN_ARENA(arena);
    un_dataset dataset;
    un_row_function function;
    UN_TRY(un_model_open(model, data, &arena, &dataset));
    /* A prior needs the atoms in double too, and one row does not repay narrowing them. */
    const bool stays_wide = request.n_rows == 1 && !un_choice(model, SPARSE_ENCODER);
    const unnorm_precision precision = stays_wide ? UNNORM_DOUBLE : dense.type;
    UN_TRY(un_sparse_bind_coding(model, request, precision, &arena, &function));
    un_view view = un_view_of(&dataset, (un_map){0}, precision);
    return compressed ? compress(&view, &function, compressed)
                      : un_map_rows(&view, &function, dense);
}

unnorm_status unnorm_sparse_coding_encode(const unnorm_model *model, const unnorm_data *data,
                                          unnorm_precision precision, unnorm_codes **codes) {
    UN_REQUIRE(codes);
    UN_TRY(un_sparse_check(model));
    return encode(model, data, (un_coding_request){0}, (un_output){.type = precision}, codes);
}

static void free_model(unnorm_model **model) {
    unnorm_model_free(*model);
}

/* The public setter, which a small job would notice, is called only to word a refusal. */
static unnorm_status set_number(unnorm_model *model, int option, double number) {
    const un_option_spec *spec = &model->kind->options[option];
    if (!(number >= spec->least && number <= spec->most))
        return unnorm_model_set_number(model, spec->name, number);
    model->options[option] = number;
    return UNNORM_OK;
}

unnorm_status unnorm_sparse_encode(const unnorm_data *data, const double *atoms, int64_t n_atoms,
                                   const char *method, double alpha, double cauchy_scale,
                                   int non_negative, int64_t n_nonzero, double residual,
                                   unnorm_precision precision, void *dense, int64_t length,
                                   unnorm_codes **compressed) {
    UN_REQUIRE(data);
    UN_REQUIRE(atoms);
    UN_REQUIRE(method);
    UN_TRY(un_check_range("n_atoms", n_atoms, 1, UN_MAX_SIZE));
    const bool pursues = strcmp(method, "omp") == 0, is_cauchy = strcmp(method, "cauchy") == 0;
    if (!pursues && !is_cauchy && strcmp(method, "laplace") != 0)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "method must be one of 'laplace', 'cauchy', 'omp', not '%s'", method);
    __attribute__((cleanup(free_model))) unnorm_model *model = NULL;
    UN_TRY(unnorm_sparse_coding_create(data->n_cols, n_atoms, &model));
    model->options[SPARSE_ENCODER] = pursues;
    model->options[SPARSE_PRIOR] = is_cauchy;
    model->options[SPARSE_CODE_SIGNS] = non_negative != 0;
    UN_TRY(set_number(model, SPARSE_ALPHA, alpha));
    UN_TRY(set_number(model, SPARSE_CAUCHY_SCALE, cauchy_scale));
    UN_TRY(set_number(model, SPARSE_N_NONZERO, (double)n_nonzero));
    UN_TRY(set_number(model, SPARSE_RESIDUAL, residual));
    const un_coding_request request = {.atoms = atoms,
                                       .n_rows = data->next ? 0 : data->matrix.n_rows};
    return encode(model, data, request, (un_output){dense, length, precision}, compressed);
}

int64_t unnorm_codes_rows(const unnorm_codes *codes) {
    return codes ? codes->n_rows : 0;
}

int64_t unnorm_codes_count(const unnorm_codes *codes) {
    return codes ? codes->count : 0;
}

unnorm_status unnorm_codes_get(const unnorm_codes *codes, int64_t *row_starts, int64_t n_starts,
                               int32_t *atoms, double *values, int64_t count) {
    UN_REQUIRE(codes);
    UN_REQUIRE(row_starts);
    UN_TRY(un_check_length("row_starts", n_starts, codes->n_rows + 1));
    UN_TRY(un_check_length("atoms and values", count, codes->count));
    if (count > 0) {
        UN_REQUIRE(atoms);
        UN_REQUIRE(values);
    }
    row_starts[0] = 0;
    for (const piece *p = codes->first; p; row_starts += p->n_rows, p = p->next) {
        memcpy(row_starts + 1, p->row_ends, p->n_rows * sizeof *row_starts);
        if (count > 0) {
            memcpy(atoms + row_starts[0], p->atoms, p->count * sizeof *atoms);
            un_copy(p->count, p->values, values + row_starts[0]);
        }
    }
    return UNNORM_OK;
}

void unnorm_codes_free(unnorm_codes *codes) {
    if (codes)
        un_arena_free(&codes->arena);
    un_free(codes);
}
