/* The score-matching loss under a weight and units that follow from the rows and the domain alone,
 * so that it compares models. */
#include <unnorm/score_matching.h>

#include "model/domain.h"
#include "model/input.h"
#include "models/from_moments.h"
#include "stats/variances.h"

static unnorm_status measure(const unnorm_model *model, un_dataset *dataset, double *loss) {
    UN_REQUIRE(loss);
    UN_TRY(un_model_check_ready(model));
    if (!model->kind->hyvarinen_score)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                       "the Hyvärinen score is for exponential families and custom energies; "
                       "compare %s models by unnorm_objective",
                       model->kind->name);
    UN_TRY(un_check_moments_suffice(model, dataset->data));
    UN_ARENA(arena);
    UN_TRY(un_model_open(model, dataset->data, &arena, dataset));
    UN_TRY(un_survey(dataset, &arena));
    const un_domain *domains = un_raw_domains(model, &arena);
    double *spreads = un_vector(&arena, dataset->n_cols);
    UN_TRY(arena.status);
    UN_TRY(un_column_scales(dataset, spreads));
    for (int64_t j = 0; j < dataset->n_cols; j++)
        spreads[j] = domains[j].periodic ? (domains[j].upper - domains[j].lower) / (2 * M_PI)
                                         : sqrt(spreads[j]);
    un_view view = un_view_of(dataset, un_input_map(model), UNNORM_DOUBLE);
    return model->kind->hyvarinen_score(model, &view, spreads, loss);
}

unnorm_status unnorm_hyvarinen_score(const unnorm_model *model, const unnorm_data *data,
                                     double *loss) {
    UN_REQUIRE(data);
    un_dataset dataset = un_dataset_of(data);
    return un_team_finish(&dataset.team, measure(model, &dataset, loss));
}
