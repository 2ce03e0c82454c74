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

/* The paths of what is in a folder and ends with `suffix`; none if it is not a folder. */
static const char **list(const char *folder, const char *suffix, const char **next) {
    DIR *entries = opendir(folder);
    if (!entries)
        return next;
    for (const struct dirent *entry = NULL; (entry = readdir(entries));) {
        char *path = zeroed(PATH_BYTES, 1);
        const int length = snprintf(path, PATH_BYTES, "%s/%s", folder, entry->d_name);
        const int64_t stem = length - (int64_t)strlen(suffix);
        if (entry->d_name[0] != '.' && stem > 0 && strcmp(path + stem, suffix) == 0)
            *next++ = path;
    }
    closedir(entries);
    return next;
}

const char *const *fixture_paths(void) {
    const char *chosen = getenv("FIXTURES"), **folders = zeroed(MAX_FIXTURES, sizeof *folders);
    const char **paths = zeroed(MAX_FIXTURES, sizeof *paths), **end = paths;
    list(chosen ? chosen : FIXTURES, "", folders);
    for (; *folders; folders++)
        end = list(*folders, ".unnorm", end);
    assert_in_range(end - paths, 1, MAX_FIXTURES - 1);
    return paths;
}
