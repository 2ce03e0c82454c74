/* A warm-up is ten equal parts. β rises to 1 over the first two, so that the chains find the model
 * gently; q is fitted to them after each of the second to the seventh; and the step adapts
 * throughout, more slowly in the last three, when the chains should already be at rest. */
#include "inference/chains.h"

static const double TARGET_ACCEPTANCE = 0.8;

/* Chains at rest spread by less than this factor after the last fit of q. */
static const double MOST_SPREADING = 4;

double un_chains_mean_distance(const un_chains *c, int64_t j, double centre, bool absolute) {
    double sum = 0;
    for (const un_chain_group *group = c->groups; group < c->groups + c->n_groups; group++) {
        const double *u = group->now.u + j * group->lanes;
        for (int64_t i = 0; i < group->lanes; i++)
            sum += absolute ? fabs(u[i] - centre) : u[i] - centre;
    }
    return sum / (double)c->n_chains;
}

/* By the mean absolute deviation, which heavy tails disturb less than they do the variance. */
static void fit_base(un_chains *c) {
    for (int64_t j = 0; j < c->m; j++) {
        c->centres[j] = un_chains_mean_distance(c, j, 0, false);
        c->widths[j] = sqrt(M_PI / 2) * un_chains_mean_distance(c, j, c->centres[j], true);
    }
    /* The columns of a domain with geodesics of its own must share a metric. */
    UN_FOR_EACH_DOMAIN (domain, c->space) {
        double squares = 0;
        for (int64_t k = 0; k < domain->width; k++)
            squares += pow(c->widths[domain->columns[k]], 2) / (double)domain->width;
        for (int64_t k = 0; domain->type->chain.drift && k < domain->width; k++)
            c->widths[domain->columns[k]] = sqrt(squares);
        if (domain->type->states)
            c->widths[domain->columns[0]] = fmax(c->widths[domain->columns[0]], 0.5);
    }
}

static double mean_value(const un_chains *c) {
    double sum = 0;
    for (int64_t i = 0; i < c->n_chains; i++)
        sum += c->groups[0].now.value[i];
    return sum / (double)c->n_chains;
}

/* At rest, one chain's g varies by about √(m/2), and the mean of many by far less. */
static unnorm_status check_at_rest(const un_chains *c, double earlier_value) {
    const double value = mean_value(c);
    if (!isfinite(value))
        return UN_FAIL(UNNORM_ERROR_NUMERIC,
                       "some chains found no row with a finite log-density; declare the domain on "
                       "which it is finite");
    bool runs_off = value - earlier_value > 2 + sqrt((double)c->m) && isfinite(earlier_value);
    for (int64_t j = 0; j < c->m; j++)
        runs_off |=
            !un_is_given(c->space->of_column[j]) &&
            !(un_chains_mean_distance(c, j, c->centres[j], true) < MOST_SPREADING * c->widths[j]);
    if (runs_off)
        return UN_FAIL(UNNORM_ERROR_NUMERIC,
                       "the chains were still running off at the end of the warm-up; either the "
                       "model cannot be normalised, or it needs a longer warm-up");
    return UNNORM_OK;
}

unnorm_status un_chains_warm_up(un_chains *chains, int64_t n_transitions) {
    const int64_t part = n_transitions / 10;
    double earlier_value = 0;
    UN_TRY(un_chains_restart(chains));
    for (int64_t done = 1; done <= n_transitions; done++) {
        double acceptance = 0;
        UN_TRY(un_chains_advance(chains, fmin(1, (double)done / (double)(2 * part)), &acceptance));
        const double rate = done <= 7 * part ? 1.5 : 0.5;
        chains->step =
            fmin(1, fmax(1e-12, chains->step * exp(rate * (acceptance - TARGET_ACCEPTANCE))));
        if (done % part == 0 && done >= 2 * part && done <= 7 * part) {
            fit_base(chains);
            earlier_value = mean_value(chains);
        }
    }
    return check_at_rest(chains, earlier_value);
}
