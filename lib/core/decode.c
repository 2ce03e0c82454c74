/* A file's contents pass the same checks as a caller's, and nothing is allocated for an array until
 * the file is seen to hold it. */
#include <math.h>
#include <string.h>

#include "core/em.h"
#include "core/format.h"

enum {
    MOST_BARE_FEATURES = 1 << 22
};

/* Reading past the end gives zeros and empty texts, which end every list, and sets `overrun`. */
typedef struct reader {
    const unsigned char *bytes;
    int64_t n_left;
    bool overrun;
} reader;

static const unsigned char *get_bytes(reader *r, int64_t length) {
    r->overrun |= length > r->n_left;
    if (r->overrun)
        return NULL;
    r->bytes += length;
    r->n_left -= length;
    return r->bytes - length;
}

static uint64_t get_word(reader *r) {
    const unsigned char *bytes = get_bytes(r, UN_WORD_BYTES);
    uint64_t word = 0;
    for (int i = 0; bytes && i < UN_WORD_BYTES; i++)
        word |= (uint64_t)bytes[i] << (8 * i);
    return word;
}

static int64_t get_count(reader *r) {
    const uint64_t word = get_word(r);
    return word > INT64_MAX ? INT64_MAX : (int64_t)word;
}

static double get_double(reader *r) {
    const uint64_t word = get_word(r);
    double value = 0;
    memcpy(&value, &word, sizeof value);
    return value;
}

static const char *get_text(reader *r) {
    const size_t length = strnlen((const char *)r->bytes, (size_t)r->n_left);
    const unsigned char *text = get_bytes(r, (int64_t)length + 1);
    return text ? (const char *)text : "";
}

unnorm_status un_check_header(const unsigned char *bytes, int64_t file_length) {
    if (file_length == 0)
        return UN_FAIL(UNNORM_ERROR_FORMAT, "the model file is empty");
    if (memcmp(bytes, UN_MAGIC, (size_t)un_min(file_length, UN_WORD_BYTES)) != 0)
        return UN_FAIL(UNNORM_ERROR_FORMAT, "this is not a libunnorm model file");
    if (file_length < UN_HEADER_BYTES + UN_WORD_BYTES)
        return UN_FAIL(UNNORM_ERROR_FORMAT, "the model file is cut short");
    reader header = {.bytes = bytes + UN_WORD_BYTES, .n_left = UN_HEADER_BYTES - UN_WORD_BYTES};
    const int64_t version = get_count(&header), length = get_count(&header);
    if (version != UN_FORMAT_VERSION)
        return UN_FAIL(UNNORM_ERROR_FORMAT,
                       "the model file has format %" PRId64 " and this libunnorm reads format %d; "
                       "it is damaged, or needs a newer libunnorm",
                       version, UN_FORMAT_VERSION);
    if (length != file_length)
        return UN_FAIL(UNNORM_ERROR_FORMAT,
                       "the model file is %s: it has %" PRId64 " bytes and should have %" PRId64,
                       length > file_length ? "cut short" : "damaged", file_length, length);
    return UNNORM_OK;
}

static unnorm_status get_blank_model(reader *r, const un_kind *const *kinds, unnorm_model **model) {
    const char *kind_name = get_text(r);
    while (*kinds && strcmp((*kinds)->name, kind_name) != 0)
        kinds++;
    if (!*kinds)
        return UN_FAIL(UNNORM_ERROR_FORMAT, "there is no kind of model called '%s'", kind_name);
    int64_t requested[UN_MAX_SIZES] = {0};
    bool is_listed[UN_MAX_SIZES] = {0};
    for (const char *name = get_text(r); *name; name = get_text(r)) {
        int size = 0;
        UN_TRY(un_find_size(*kinds, name, &size));
        requested[size] = get_count(r);
        is_listed[size] = true;
    }
    UN_TRY(un_model_create(*kinds, requested, model));
    for (int i = 0; i < UN_MAX_SIZES; i++)
        (*model)->omitted_sizes[i] = !is_listed[i];
    return UNNORM_OK;
}

static unnorm_status get_option(reader *r, unnorm_model *model, const char *name) {
    int option = 0;
    UN_TRY(un_find_option(model->kind, name, &option));
    model->omitted_options[option] = false;
    const unsigned char *type = get_bytes(r, 1);
    if (type && *type == UN_TYPE_CHOICE)
        return unnorm_model_set_choice(model, name, get_text(r));
    if (type && *type == UN_TYPE_NUMBER)
        return unnorm_model_set_number(model, name, get_double(r));
    return UN_FAIL(UNNORM_ERROR_FORMAT, "the option '%s' is neither a choice nor a number", name);
}

static unnorm_status get_array(reader *r, unnorm_model *model, const char *name) {
    int index = 0;
    UN_TRY(un_find_array(model->kind, name, &index));
    const un_array_spec *spec = &model->kind->arrays[index];
    const uint64_t flags = get_word(r);
    for (int dim = 0; dim < UN_MAX_DIMS; dim++) {
        const int64_t extent = get_count(r);
        if (dim < spec->n_dims)
            UN_TRY(un_set_size(model, spec->dims[dim], extent));
    }
    const int64_t length = un_length(model, index);
    if (length > r->n_left / UN_WORD_BYTES)
        return UN_FAIL(UNNORM_ERROR_FORMAT, "'%s' claims more values than there are", name);
    UN_TRY(un_make_array(model, index));
    un_array *array = &model->arrays[index];
    for (int64_t i = 0; i < length; i++)
        array->values[i] = get_double(r);
    array->given = flags & UN_FLAG_GIVEN;
    array->fixed = flags & UN_FLAG_FIXED;
    return un_check_array(model, index);
}

static unnorm_status get_estimate(reader *r, unnorm_model *model) {
    const uint64_t origin = get_word(r);
    model->log_partition = get_double(r);
    model->log_partition_error = get_double(r);
    if (origin > UN_PARTITION_ANNEALED || !isfinite(model->log_partition))
        return UN_FAIL(UNNORM_ERROR_FORMAT, "its log Z is not one that this library knows");
    model->partition_origin = (un_partition_origin)origin;
    return UNNORM_OK;
}

/* All the numbers up to the checksum, or else a weight in place of the standard error of log Z.
 * unnorm_partial_fit checks the numbers after the weight. */
static unnorm_status get_history(reader *r, unnorm_model *model) {
    const bool has_lone_weight = r->n_left == 0 &&
                                 model->partition_origin == UN_PARTITION_UNKNOWN &&
                                 model->log_partition_error != 0;
    const int64_t length = has_lone_weight ? 1 : r->n_left / UN_WORD_BYTES;
    if (r->overrun || length == 0 || !model->kind->em || !model->kind->em->online)
        return UNNORM_OK;
    model->history = un_allocate(length, sizeof(double));
    if (!model->history)
        return UNNORM_ERROR_MEMORY;
    model->history_length = length;
    for (int64_t i = 0; i < length; i++)
        model->history[i] = has_lone_weight ? model->log_partition_error : get_double(r);
    if (!(isnormal(model->history[0]) && model->history[0] > 0))
        return UN_FAIL(UNNORM_ERROR_FORMAT, "the weight of its rows is %g", model->history[0]);
    return UNNORM_OK;
}

/* Some models make a default or derived value for each feature from whatever arrays they have. */
static unnorm_status check_features(const unnorm_model *model, int64_t n_bytes) {
    const int64_t n_features = model->sizes[UN_N_FEATURES];
    if (unnorm_model_array_name(model, 0) && n_features > un_max(MOST_BARE_FEATURES, n_bytes))
        return UN_FAIL(UNNORM_ERROR_FORMAT, "it claims %" PRId64 " features and holds far fewer",
                       n_features);
    return UNNORM_OK;
}

static unnorm_status get_model(reader *r, const un_kind *const *kinds, unnorm_model **model) {
    const int64_t n_bytes = r->n_left;
    UN_TRY(get_blank_model(r, kinds, model));
    for (const char *name = get_text(r); *name; name = get_text(r))
        UN_TRY(get_option(r, *model, name));
    for (const char *name = get_text(r); *name; name = get_text(r))
        UN_TRY(get_array(r, *model, name));
    UN_TRY(get_estimate(r, *model));
    UN_TRY(unnorm_model_set_text(*model, get_text(r)));
    UN_TRY(get_history(r, *model));
    if (r->overrun || r->n_left > 0)
        return UN_FAIL(UNNORM_ERROR_FORMAT, "its parts do not add up to its length");
    UN_TRY(check_features(*model, n_bytes));
    return un_model_refresh(*model);
}

unnorm_status un_decode_model(const un_kind *const *kinds, const unsigned char *bytes,
                              int64_t length, unnorm_model **model) {
    UN_REQUIRE(bytes);
    UN_REQUIRE(model);
    UN_TRY(un_check_range("length", length, 0, INT64_MAX));
    UN_TRY(un_check_header(bytes, length));
    const int64_t checked = length - UN_WORD_BYTES;
    reader trailer = {.bytes = bytes + checked, .n_left = UN_WORD_BYTES};
    if (get_word(&trailer) != un_checksum(bytes, checked))
        return UN_FAIL(UNNORM_ERROR_FORMAT, "the model file is damaged: its checksum is wrong");

    reader body = {.bytes = bytes + UN_HEADER_BYTES, .n_left = checked - UN_HEADER_BYTES};
    unnorm_model *decoded = NULL;
    const unnorm_status status = get_model(&body, kinds, &decoded);
    if (status == UNNORM_OK) {
        *model = decoded;
        return UNNORM_OK;
    }
    unnorm_model_free(decoded);
    if (status == UNNORM_ERROR_MEMORY)
        return status;
    return UN_FAIL(UNNORM_ERROR_FORMAT, "the model file is invalid, or needs a newer libunnorm: %s",
                   unnorm_last_error());
}
