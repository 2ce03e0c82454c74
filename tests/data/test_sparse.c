/* Sparse matrices as sources of rows. */
#include "support/mixtures.h"
#include "support/shards.h"

enum {
    N_LAYOUTS = 8
};

typedef struct compressed {
    double *values;
    void *indices, *starts;
    int64_t n_stored;
} compressed;

static void put(void *integers, int layout, int64_t at, int64_t value) {
    value += (layout & UNNORM_SPARSE_ONE_BASED) != 0;
    if (layout & UNNORM_SPARSE_INT64)
        ((int64_t *)integers)[at] = value;
    else
        ((int32_t *)integers)[at] = (int32_t)value;
}

/* Each row's or column's entries come in falling order. */
static compressed compress(const double *rows, int64_t n, int64_t d, int layout) {
    const bool by_columns = layout & UNNORM_SPARSE_CSC;
    const int64_t n_major = by_columns ? d : n, n_minor = by_columns ? n : d;
    compressed c = {doubles(n * d), zeroed(n * d, 8), zeroed(n_major + 1, 8), 0};
    for (int64_t i = 0; i < n_major; i++) {
        put(c.starts, layout, i, c.n_stored);
        for (int64_t j = n_minor - 1; j >= 0; j--) {
            const double cell = by_columns ? rows[j * d + i] : rows[i * d + j];
            if (cell == 0)
                continue;
            put(c.indices, layout, c.n_stored, j);
            c.values[c.n_stored++] = cell;
        }
    }
    put(c.starts, layout, n_major, c.n_stored);
    return c;
}

static unnorm_data *sparse_data_of(const double *rows, int64_t n, int64_t d, int layout) {
    const compressed c = compress(rows, n, d, layout);
    unnorm_data *data = NULL;
    ok(unnorm_data_from_sparse_f64(c.values, c.indices, c.starts, c.n_stored, n, d, layout, &data));
    return keep_data(data);
}

/* The first few columns are the largest, so that the leading axes stand apart. */
static double *thinned(int64_t n, int64_t d, double density) {
    double *rows = normals(1, n * d);
    un_random random = un_random_seeded(2);
    for (int64_t i = 0; i < n * d; i++)
        rows[i] *= un_random_uniform(&random) < density ? 1 + 20.0 / (double)(1 + i % d) : 0;
    return rows;
}

static unnorm_model *pca_of(const unnorm_data *data, int64_t d, int64_t k) {
    unnorm_model *model = NULL;
    ok(unnorm_pca_create(d, k, &model));
    keep_model(model);
    if (data)
        fit(em_for(100), model, data);
    return model;
}

TEST(every_layout_gives_the_bits_of_the_dense_rows) {
    const int64_t n = 300, d = 5;
    const double *rows = thinned(n, d, 0.5);
    unnorm_model *expected = mixture(d, 2, "full");
    fit(em_for(2), expected, data_of(rows, n, d));
    for (int layout = 0; layout < N_LAYOUTS; layout++)
        assert_true(same_model(pca_of(sparse_data_of(rows, n, d, layout), d, 2),
                               pca_of(data_of(rows, n, d), d, 2)));
    unnorm_model *found = mixture(d, 2, "full");
    fit(em_for(2), found, sparse_data_of(rows, n, d, UNNORM_SPARSE_CSR));
    assert_true(same_model(found, expected));

    const compressed c = compress(rows, n, d, UNNORM_SPARSE_CSC);
    unnorm_data *floats = NULL;
    ok(unnorm_data_from_sparse_f32(narrowed(c.n_stored, c.values), c.indices, c.starts, c.n_stored,
                                   n, d, UNNORM_SPARSE_CSC, &floats));
    assert_true(
        same_model(pca_of(keep_data(floats), d, 2), pca_of(float_data_of(rows, n, d), d, 2)));
}

/* Blocks of 70 rows, in each layout in turn, and then dense ones from block `n_sparse` on. */
typedef struct blocks {
    const double *rows;
    int64_t n, d, n_sparse;
    compressed parts[N_LAYOUTS];
} blocks;

static unnorm_status next_block(void *user, int64_t index, unnorm_block *block) {
    blocks *b = user;
    const int64_t n = un_min(70, b->n - 70 * index);
    if (n <= 0)
        return UNNORM_OK;
    const double *rows = b->rows + 70 * index * b->d;
    if (index >= b->n_sparse)
        return unnorm_block_set_f64(block, rows, n, b->d, 1, NULL);
    compressed *c = &b->parts[index];
    if (!c->values)
        *c = compress(rows, n, b->d, (int)index);
    return unnorm_block_set_sparse_f64(block, c->values, c->indices, c->starts, c->n_stored, n,
                                       (int)index, NULL);
}

static unnorm_data *blocks_of(blocks *b) {
    unnorm_data *data = NULL;
    ok(unnorm_data_from_stream(b->d, next_block, b, &data));
    return keep_data(data);
}

TEST(a_stream_may_mix_its_layouts) {
    const int64_t n = 700, d = 4;
    blocks b = {thinned(n, d, 0.5), n, d, N_LAYOUTS};
    assert_true(same_model(pca_of(blocks_of(&b), d, 2), pca_of(data_of(b.rows, n, d), d, 2)));
}

TEST(wide_rows_give_the_dense_axes_and_scores) {
    const int64_t n = 160, d = 520, k = 3;
    blocks b = {thinned(n, d, 0.03), n, d, N_LAYOUTS};
    const unnorm_data *dense = data_of(b.rows, n, d), *sparse = sparse_data_of(b.rows, n, d, 0);
    const unnorm_model *expected = pca_of(dense, d, k), *found = pca_of(sparse, d, k);
    assert_all_near(k * d, array_of(found, "axes"), array_of(expected, "axes"), 1e-7);
    assert_near(*array_of(found, "noise_variance"), *array_of(expected, "noise_variance"), 1e-10);
    assert_all_near(n * k, transformed(found, sparse, n), transformed(found, dense, n), 1e-10);
    assert_all_near(k * d, array_of(pca_of(blocks_of(&b), d, k), "axes"), array_of(found, "axes"),
                    1e-9);

    shard shards[2];
    for (int64_t rank = 0; rank < 2; rank++)
        shards[rank] = (shard){em_for(100), pca_of(NULL, d, k),
                               sparse_data_of(b.rows + rank * n / 2 * d, n / 2, d, 0)};
    fit_together(2, shards, 1);
    ok(shards[1].status);
    assert_all_near(k * d, array_of(shards[1].model, "axes"), array_of(expected, "axes"), 1e-7);
}

/* Few entries read the filters as they lie; more, and any stream's, read them transposed. */
TEST(scores_are_the_dense_ones_for_any_number_of_components) {
    const int64_t n = 100, d = 130, counts[] = {1, 10, 17, 43};
    for (int i = 0; i < 4; i++) {
        const int64_t k = counts[i];
        const unnorm_model *model = pca_of(data_of(normals(3, n * d), n, d), d, k);
        blocks b = {thinned(n, d, 0.01), n, d, N_LAYOUTS};
        const double *expected = transformed(model, data_of(b.rows, n, d), n);
        assert_all_near(n * k, transformed(model, blocks_of(&b), n), expected, 1e-12);
        for (int layout = 0; layout < N_LAYOUTS; layout++)
            assert_all_near(n * k, transformed(model, sparse_data_of(b.rows, n, d, layout), n),
                            expected, 1e-12);
    }
}

/* The second time, a full column far from 0 makes the sums over pairs of entries inexact. */
TEST(the_covariance_from_entries_is_the_dense_one) {
    const int64_t n = 500, d = 130, k = 3;
    double *rows = thinned(n, d, 0.04);
    for (int is_far = 0; is_far < 2; is_far++) {
        const unnorm_model *expected = pca_of(data_of(rows, n, d), d, k);
        unnorm_model *found = pca_of(NULL, d, k);
        const unnorm_report *report = fit(em_for(1), found, sparse_data_of(rows, n, d, 0));
        assert_int_equal(unnorm_report_passes(report), 2 + is_far);
        assert_all_near(k * d, array_of(found, "loadings"), array_of(expected, "loadings"), 1e-7);
        assert_near(*array_of(found, "noise_variance"), *array_of(expected, "noise_variance"),
                    1e-8);
        for (int64_t i = 0; i < n; i++)
            rows[i * d] += 1e7;
    }
}

TEST(a_malformed_matrix_is_refused) {
    const double values[] = {1, 2, 3};
    const int32_t indices[] = {0, 2, 1}, starts[] = {0, 2, 3}, falling[] = {0, 3, 2};
    unnorm_data *data = NULL;
    const unnorm_status refused = UNNORM_ERROR_DATA;
    fails(unnorm_data_from_sparse_f64(values, indices, starts, 3, 2, 2, 0, &data), refused,
          "row 0 has an entry in column 2");
    fails(unnorm_data_from_sparse_f64(values, indices, falling, 3, 2, 3, 0, &data), refused,
          "row 2 starts at entry 2");
    fails(unnorm_data_from_sparse_f64(values, indices, starts, 2, 2, 3, 0, &data), refused,
          "starts at entry 3");
    fails(unnorm_data_from_sparse_f64(values, indices, starts, 3, 2, 3, UNNORM_SPARSE_ONE_BASED,
                                      &data),
          refused, "starts at entry 0");
    fails(unnorm_data_from_sparse_f64(values, indices, starts, 3, 2, 3, N_LAYOUTS, &data),
          UNNORM_ERROR_ARGUMENT, "layout");
    assert_null(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_layout_gives_the_bits_of_the_dense_rows),
        cmocka_unit_test(a_stream_may_mix_its_layouts),
        cmocka_unit_test(wide_rows_give_the_dense_axes_and_scores),
        cmocka_unit_test(scores_are_the_dense_ones_for_any_number_of_components),
        cmocka_unit_test(the_covariance_from_entries_is_the_dense_one),
        cmocka_unit_test(a_malformed_matrix_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
