/* A libFuzzer target: whatever the loader accepts must be safe to use, and must load again once
 * saved. The input is a model file whose length and checksum are put right first. */
#include <stdlib.h>
#include <string.h>

#include <unnorm/unnorm.h>

#include "core/format.h"

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t n_bytes);

enum {
    MOST_WIDTH = 256
};

static void put_word(unsigned char *bytes, uint64_t word) {
    for (int i = 0; i < UN_WORD_BYTES; i++)
        bytes[i] = (unsigned char)(word >> (8 * i));
}

static void use(const unnorm_model *model) {
    static double row[MOST_WIDTH] = {1, 2, 0.5}, outputs[MOST_WIDTH];
    int64_t d = 0, width = 0;
    unnorm_data *data = NULL, *codes = NULL;
    if (unnorm_model_size(model, "n_features", &d) || d > MOST_WIDTH ||
        unnorm_data_from_f64(row, 1, d, d, 1, &data))
        return;
    unnorm_log_unnormalized(model, data, outputs, 1);
    unnorm_log_density(model, data, outputs, 1);
    unnorm_grad_log_density(model, data, outputs, d);
    unnorm_impute(model, data, outputs, d);
    unnorm_sample(model, 1, 0, outputs, d);
    if (!unnorm_transform_width(model, &width) && width <= MOST_WIDTH &&
        !unnorm_data_from_f64(row, 1, width, width, 1, &codes)) {
        unnorm_transform(model, data, outputs, width);
        unnorm_inverse_transform(model, codes, outputs, d);
    }
    unnorm_data_free(codes);
    unnorm_data_free(data);
}

static void save_and_load(const unnorm_model *model) {
    const int64_t length = unnorm_model_byte_count(model);
    void *bytes = malloc((size_t)length);
    unnorm_model *again = NULL;
    if (unnorm_model_to_bytes(model, bytes, length) ||
        unnorm_model_from_bytes(bytes, length, &again))
        abort();
    unnorm_model_free(again);
    free(bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t n_bytes) {
    if (n_bytes < UN_HEADER_BYTES + UN_WORD_BYTES)
        return 0;
    const int64_t length = (int64_t)n_bytes, checked = length - UN_WORD_BYTES;
    unsigned char *bytes = malloc(n_bytes);
    if (!bytes)
        abort();
    memcpy(bytes, input, n_bytes);
    put_word(bytes + UN_HEADER_BYTES - UN_WORD_BYTES, n_bytes);
    put_word(bytes + checked, un_checksum(bytes, checked));
    unnorm_model *model = NULL;
    if (unnorm_model_from_bytes(bytes, length, &model) == UNNORM_OK) {
        use(model);
        save_and_load(model);
    }
    unnorm_model_free(model);
    free(bytes);
    return 0;
}
