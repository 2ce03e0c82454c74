#include <string.h>

#include "core/format.h"

/* With no buffer it only counts. */
typedef struct writer {
    unsigned char *bytes;
    int64_t length;
} writer;

/* CRC-32, as in zlib and PNG. */
uint64_t un_checksum(const unsigned char *bytes, int64_t length) {
    uint32_t table[256], crc = UINT32_MAX;
    for (uint32_t byte = 0; byte < 256; byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; bit++)
            table[byte] = (table[byte] >> 1) ^ (table[byte] & 1 ? UINT32_C(0xedb88320) : 0);
    }
    for (int64_t i = 0; i < length; i++)
        crc = (crc >> 8) ^ table[(crc ^ bytes[i]) & 0xff];
    return crc ^ UINT32_MAX;
}

static void put_bytes(writer *w, const void *bytes, size_t length) {
    if (w->bytes)
        memcpy(w->bytes + w->length, bytes, length);
    w->length += (int64_t)length;
}

static void put_word(writer *w, uint64_t word) {
    unsigned char bytes[UN_WORD_BYTES];
    for (int i = 0; i < UN_WORD_BYTES; i++)
        bytes[i] = (unsigned char)(word >> (8 * i));
    put_bytes(w, bytes, sizeof bytes);
}

static void put_double(writer *w, double value) {
    uint64_t word = 0;
    memcpy(&word, &value, sizeof word);
    put_word(w, word);
}

static void put_text(writer *w, const char *text) {
    put_bytes(w, text, strlen(text) + 1);
}

/* An alias is kept only when it, and not its original, is what the next fit would start from. */
static bool is_saved(const unnorm_model *model, int index) {
    const un_array_spec *spec = &model->kind->arrays[index];
    const un_array *array = &model->arrays[index];
    return array->values && spec->role != UN_DERIVED &&
           (spec->role != UN_ALIAS || array->given || array->fixed);
}

static void put_array(writer *w, const unnorm_model *model, int index) {
    const un_array *array = &model->arrays[index];
    put_text(w, model->kind->arrays[index].name);
    put_word(w, (array->given ? UN_FLAG_GIVEN : 0) | (array->fixed ? UN_FLAG_FIXED : 0));
    for (int dim = 0; dim < UN_MAX_DIMS; dim++)
        put_word(w, (uint64_t)array->shape[dim]);
    const int64_t length = un_length(model, index);
    for (int64_t i = 0; i < length; i++)
        put_double(w, array->values[i]);
}

/* An exact log Z is worked out again on loading. */
static bool has_estimate(const unnorm_model *model) {
    return model->partition_origin > UN_PARTITION_EXACT;
}

/* A history that is only a weight goes in the unused place of the standard error, which release 1.0
 * ignores. That release would refuse anything after the text. */
static bool has_lone_weight(const unnorm_model *model) {
    return model->history_length == 1 && !has_estimate(model);
}

static void put_estimate(writer *w, const unnorm_model *model) {
    const bool estimated = has_estimate(model);
    const double weight = has_lone_weight(model) ? model->history[0] : 0;
    put_word(w, estimated ? model->partition_origin : UN_PARTITION_UNKNOWN);
    put_double(w, estimated ? model->log_partition : 0);
    put_double(w, estimated ? model->log_partition_error : weight);
}

/* Each list ends with an empty name. */
static void put_model(writer *w, const unnorm_model *model, int64_t file_length) {
    const un_kind *kind = model->kind;
    put_bytes(w, UN_MAGIC, UN_WORD_BYTES);
    put_word(w, UN_FORMAT_VERSION);
    put_word(w, (uint64_t)file_length);
    put_text(w, kind->name);
    for (int i = 0; kind->sizes[i]; i++) {
        if (model->omitted_sizes[i] && model->requested[i] == 0)
            continue;
        put_text(w, kind->sizes[i]);
        put_word(w, (uint64_t)model->requested[i]);
    }
    put_text(w, "");
    for (int i = 0; kind->options && kind->options[i].name; i++) {
        if (model->omitted_options[i] && !model->chosen[i] &&
            model->options[i] == kind->options[i].initial)
            continue;
        put_text(w, kind->options[i].name);
        put_bytes(w, &(char){kind->options[i].choices ? UN_TYPE_CHOICE : UN_TYPE_NUMBER}, 1);
        if (kind->options[i].choices)
            put_text(w, kind->options[i].choices[un_choice(model, i)]);
        else
            put_double(w, model->options[i]);
    }
    put_text(w, "");
    for (int i = 0; kind->arrays[i].name; i++)
        if (is_saved(model, i))
            put_array(w, model, i);
    put_text(w, "");
    put_estimate(w, model);
    put_text(w, unnorm_model_text(model));
    for (int64_t i = 0; !has_lone_weight(model) && i < model->history_length; i++)
        put_double(w, model->history[i]);
    put_word(w, w->bytes ? un_checksum(w->bytes, w->length) : 0);
}

int64_t unnorm_model_byte_count(const unnorm_model *model) {
    writer counter = {0};
    if (model)
        put_model(&counter, model, 0);
    return counter.length;
}

unnorm_status unnorm_model_to_bytes(const unnorm_model *model, void *bytes, int64_t length) {
    UN_REQUIRE(model);
    UN_REQUIRE(bytes);
    UN_TRY(un_check_length("bytes", length, unnorm_model_byte_count(model)));
    put_model(&(writer){.bytes = bytes}, model, length);
    return UNNORM_OK;
}
