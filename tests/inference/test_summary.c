/* Wald tests and summaries, against arithmetic on the covariance. */
#include "summary/summary.h"
#include "support/allocations.h"
#include "support/families.h"

enum {
    N = 500,
    P = 5
};

static unnorm_model *fitted(void) {
    unnorm_model *model = family(2, "gaussian", 0);
    fit(closed_form(), model, data_of(chain(1, N, 2), N, 2));
    return model;
}

typedef struct wald {
    double statistic, p_value;
    int64_t degrees;
} wald;

static unnorm_status test(const unnorm_model *model, const double *restrictions, int64_t n_rows,
                          const double *targets, wald *w) {
    return unnorm_wald_test(model, restrictions, n_rows, n_rows * P, targets, &w->statistic,
                            &w->degrees, &w->p_value, NULL);
}

TEST(two_restrictions_match_the_inverse_of_their_covariance) {
    const unnorm_model *model = fitted();
    const double *theta = array_of(model, "coefficients");
    const double *c = array_of(model, "coefficient_covariance");
    const double x = theta[0] - 1.5, y = theta[4] + 1, a = c[0], b = c[4], d = c[4 * P + 4];
    const double expected = (d * x * x - 2 * b * x * y + a * y * y) / (a * d - b * b);
    /* The third row follows from the others, and no row's units matter. */
    const double rows[3 * P] = {1e9, 0, 0, 0, 0, 0, 0, 0, 0, 1e-9, 1, 0, 0, 0, 2};
    for (int64_t n_rows = 2; n_rows <= 3; n_rows++) {
        wald w = {0};
        ok(test(model, rows, n_rows, (double[]){1.5e9, -1e-9, -0.5}, &w));
        assert_int_equal(w.degrees, 2);
        assert_near(w.statistic, expected, 1e-9);
        assert_near(w.p_value, exp(-expected / 2), 1e-9);
    }
    fails(test(model, rows, 3, (double[]){1.5e9, -1e-9, 0}, &(wald){0}), UNNORM_ERROR_ARGUMENT,
          "contradict");
}

TEST(what_cannot_be_tested_is_refused) {
    unnorm_model *model = fitted();
    wald w = {0};
    fails(test(model, (double[P]){0}, 1, NULL, &w), UNNORM_ERROR_ARGUMENT, "does not vary");
    fails(test(model, (double[P]){NAN}, 1, NULL, &w), UNNORM_ERROR_ARGUMENT, "not finite");
    ok(unnorm_model_set(model, "coefficients", array_of(model, "coefficients"), P));
    fails(test(model, (double[P]){1}, 1, NULL, &w), UNNORM_ERROR_STATE, "left none");
}

TEST(text_is_aligned_and_html_is_escaped) {
    unnorm_summary *summary = NULL;
    ok(un_summary_create("Title", &summary));
    un_add_table(summary, "Caption", "");
    un_add_cell(summary, "Value");
    const char *const names[] = {"caf\xc3\xa9", "\xe8\xba\xab\xe9\x95\xb7", "<a\n&>"};
    const double values[] = {1.5, -20.25, 300};
    for (int i = 0; i < 3; i++) {
        un_add_row(summary, "%s", names[i]);
        un_add_cell(summary, "%g", values[i]);
    }
    ok(unnorm_summary_add_note(summary, "100%s"));
    ok(unnorm_summary_add_fact(summary, "Data", "\"x\""));
    const char *text = NULL;
    ok(unnorm_summary_text(summary, &text));
    assert_string_equal(text, "Title\n\nData  \"x\"\n\nCaption\n"
                              "        Value\n"
                              "-------------\n"
                              "caf\xc3\xa9     1.5\n"
                              "\xe8\xba\xab\xe9\x95\xb7   -20.25\n"
                              "<a &>  300\n\n100%s\n");
    ok(unnorm_summary_html(summary, &text));
    assert_non_null(strstr(text, ">&lt;a &amp;&gt;</th>"));
    assert_non_null(strstr(text, ">&quot;x&quot;</td>"));
    unnorm_summary_free(summary);
}

TEST(a_summary_survives_any_failed_allocation) {
    const unnorm_model *model = fitted();
    allocation_tally tally = {.refused = true};
    for (int64_t refuse = 0; tally.refused; refuse++) {
        watch_allocations(refuse);
        unnorm_summary *summary = NULL;
        const char *text = "";
        unnorm_status status = unnorm_summarize(model, NULL, 0, 0.9, &summary);
        if (status == UNNORM_OK)
            status = unnorm_summary_text(summary, &text);
        const bool is_whole = status == UNNORM_OK && strstr(text, "-x0*x1") && strstr(text, "95%");
        unnorm_summary_free(summary);
        tally = stop_watching();
        assert_int_equal(status, tally.refused ? UNNORM_ERROR_MEMORY : UNNORM_OK);
        assert_int_equal(is_whole, !tally.refused);
        assert_int_equal(tally.n_held, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_restrictions_match_the_inverse_of_their_covariance),
        cmocka_unit_test(what_cannot_be_tested_is_refused),
        cmocka_unit_test(text_is_aligned_and_html_is_escaped),
        cmocka_unit_test(a_summary_survives_any_failed_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
