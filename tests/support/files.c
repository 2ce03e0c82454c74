#include "support/files.h"

unnorm_model *model_with(const char *text) {
    unnorm_model *model = NULL;
    ok(unnorm_ica_create(3, 0, &model));
    ok(unnorm_model_set_text(model, text));
    return keep_model(model);
}

void save(const char *path, const char *text) {
    ok(unnorm_model_save(model_with(text), path));
}

void assert_holds(const char *path, const char *text) {
    unnorm_model *model = NULL;
    ok(unnorm_model_load(path, &model));
    assert_string_equal(unnorm_model_text(keep_model(model)), text);
}
