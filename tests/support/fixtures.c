#include "support/fixtures.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    N_PROBES = 3,
    PATH_BYTES = 4096
};

void note_numbers(const unnorm_model *model, note_fn *note, void *context) {
    const int64_t d = size_of(model, "n_features");
    double *rows = doubles(N_PROBES * d), values[N_PROBES];
    for (int64_t i = 0; i < N_PROBES * d; i++)
        rows[i] = 1.5 + sin((double)(i + 1));
    const unnorm_data *data = data_of(rows, N_PROBES, d);
    int64_t width = 0;
    if (unnorm_transform_width(model, &width) == UNNORM_OK)
        note(context, "transform", N_PROBES * width, transformed(model, data, N_PROBES));
    if (unnorm_log_unnormalized(model, data, values, N_PROBES) == UNNORM_OK)
        note(context, "log_unnormalized", N_PROBES, values);
    if (unnorm_log_density(model, data, values, N_PROBES) == UNNORM_OK)
        note(context, "log_density", N_PROBES, values);

    const char *array = NULL;
    for (int64_t index = 0; (array = unnorm_model_array_name(model, index)); index++) {
        const double *entries = array_of(model, array);
        double sum = 0;
        for (int64_t i = 0; i < length_of(model, array); i++)
            sum += isfinite(entries[i]) ? entries[i] * cos((double)(i + 1)) : 0;
        char name[80];
        snprintf(name, sizeof name, "array:%s", array);
        note(context, name, 1, &sum);
    }
}

/* Lists the model files that are `depth` folders down, and gives the place after the last. */
static const char **list_models(const char *folder, int depth, const char **next) {
    DIR *entries = opendir(folder);
    if (!entries)
        return next;
    for (const struct dirent *entry = NULL; (entry = readdir(entries));) {
        char *path = zeroed(PATH_BYTES, 1);
        snprintf(path, PATH_BYTES, "%s/%s", folder, entry->d_name);
        const char *suffix = strrchr(entry->d_name, '.');
        if (depth > 0 && entry->d_name[0] != '.')
            next = list_models(path, depth - 1, next);
        else if (depth == 0 && suffix && strcmp(suffix, ".unnorm") == 0)
            *next++ = path;
    }
    closedir(entries);
    return next;
}

const char *const *fixture_paths(void) {
    const char *chosen = getenv("FIXTURES"), **paths = zeroed(MAX_FIXTURES, sizeof *paths);
    assert_in_range(list_models(chosen ? chosen : FIXTURES, 1, paths) - paths, 1, MAX_FIXTURES - 1);
    return paths;
}
