/* Denoising with a random field as the prior: climb λ f(x) − |x − noisy|²/2σ² from the noisy image.
 *
 * The method is Nesterov's, restarted whenever a step turns downhill. It needs ψ but not f, and
 * four images of memory where L-BFGS would need thirty. */
#include <math.h>

#include <unnorm/random_field.h>

#include "models/field/image.h"
#include "numeric/dense.h"

/* The climb ends once σ times the root mean square of the gradient is below this. The image is
 * then within about this share of σ of the top. */
static const double TOLERANCE = 1e-2;

/* In multiples of the training contrast. Noise beyond the first is a mistake of units, and pixels
 * beyond the second overflow single precision. */
static const double LARGEST_NOISE = 100, LARGEST_PIXEL = 1e12;

/* Likewise. If both the noise and the image's own deviation are below this, the prior would leave
 * the image as it is, and the units are mistaken the other way. */
static const double LEAST_DEVIATION = 0.05;

enum {
    MAX_STEPS = 2000,
    PROBE_BLOCKS = 4, /* λ is chosen on a grid of this many blocks a side, ... */
    PROBE_BLOCK = 32, /* ... each of this many pixels a side. */
    MAX_PROBES = 8
};

typedef struct image {
    const double *pixels;
    int64_t height, width;
} image;

typedef struct denoiser {
    const unnorm_model *model;
    double deviation; /* σ, in the data's units. */
    double contrast;
    double curvature; /* The most that f can curve, in the field's own coordinates. */
} denoiser;

/* max |G″| · max over frequencies of Σₖ αₖ |ŵₖ|², on a grid fine enough for the filters' size. */
static double largest_curvature(const unnorm_model *model) {
    const int64_t size = model->sizes[FIELD_FILTER_SIZE], n_angles = 4 * size;
    const double *filters = un_values(model, FIELD_FILTERS);
    const double contrast = *un_values(model, FIELD_CONTRAST);
    double largest = 0;
    for (int64_t frequency = 0; frequency < (n_angles / 2 + 1) * n_angles; frequency++) {
        const int64_t down = frequency / n_angles, across = frequency % n_angles;
        double power = 0;
        for (int64_t k = 0; k < model->sizes[FIELD_N_FILTERS]; k++) {
            double cosines = 0, sines = 0;
            for (int64_t tap = 0; tap < size * size; tap++) {
                const int64_t turns = down * (tap / size) + across * (tap % size);
                const double angle = 2 * M_PI * (double)turns / (double)n_angles;
                cosines += contrast * filters[k * size * size + tap] * cos(angle);
                sines += contrast * filters[k * size * size + tap] * sin(angle);
            }
            power += un_values(model, FIELD_WEIGHTS)[k] * (cosines * cosines + sines * sines);
        }
        largest = fmax(largest, power);
    }
    const bool logistic = un_choice(model, FIELD_POTENTIAL) == UN_LOGISTIC;
    return largest * (logistic ? 2 * UN_LOGISTIC_RATE * UN_LOGISTIC_RATE : 1);
}

/* Images in single precision and the field's own coordinates. */
typedef struct climb {
    un_image_field prior;
    int64_t n_pixels;
    float *noisy, *x, *ahead, *psi;
} climb;

/* The gradient is taken times σ², as λσ²ψ + noisy − x. */
static unnorm_status ascend(const denoiser *d, double prior_weight, climb *c) {
    const double variance = pow(d->deviation / d->contrast, 2);
    const float pull = (float)(prior_weight * variance);
    const float step = (float)(1 / (1 + pull * d->curvature));
    for (int64_t p = 0; p < c->n_pixels; p++)
        c->x[p] = c->ahead[p] = c->noisy[p];
    for (int64_t n_steps = 0, since_restart = 0; n_steps < MAX_STEPS; n_steps++) {
        UN_TRY(un_image_score(&c->prior, c->ahead, c->psi));
        const float momentum = (float)since_restart / (float)(since_restart + 3);
        double squares = 0, rise = 0;
        for (int64_t p = 0; p < c->n_pixels; p++) {
            const float slope = pull * c->psi[p] + (c->noisy[p] - c->ahead[p]);
            const float next = c->ahead[p] + step * slope, move = next - c->x[p];
            squares += slope * slope;
            rise += slope * move;
            c->x[p] = next;
            c->ahead[p] = next + momentum * move;
        }
        if (squares <= TOLERANCE * TOLERANCE * variance * (double)c->n_pixels)
            break;
        since_restart = rise < 0 ? 0 : since_restart + 1;
    }
    return UNNORM_OK;
}

/* Folds any index into 0 … length − 1, as two facing mirrors would. */
static int64_t mirrored(int64_t index, int64_t length) {
    const int64_t phase = (index % (2 * length) + 2 * length) % (2 * length);
    return phase < length ? phase : 2 * length - 1 - phase;
}

/* The image gets a mirrored margin, without which few cliques would hold its outermost pixels. Only
 * the change to each pixel goes through single precision. */
static unnorm_status denoise(const denoiser *d, double prior_weight, image noisy,
                             double *denoised) {
    const int64_t margin = d->model->sizes[FIELD_FILTER_SIZE] - 1;
    const int64_t height = noisy.height + 2 * margin, width = noisy.width + 2 * margin;
    UN_ARENA(arena);
    climb c = {.n_pixels = un_times(height, width)};
    float **images[] = {&c.noisy, &c.x, &c.ahead, &c.psi};
    for (int i = 0; i < UN_COUNT(images); i++)
        *images[i] = un_take_uncleared(&arena, c.n_pixels, sizeof(float));
    UN_TRY(un_image_field_bind(d->model, height, width, UNNORM_FLOAT, &arena, &c.prior));
    for (int64_t row = 0; row < height; row++) {
        const double *from = noisy.pixels + mirrored(row - margin, noisy.height) * noisy.width;
        for (int64_t col = 0; col < width; col++) {
            const double pixel = from[mirrored(col - margin, noisy.width)] - noisy.pixels[0];
            if (fabs(pixel) > LARGEST_PIXEL * d->contrast)
                return UN_FAIL(UNNORM_ERROR_DATA,
                               "the pixels differ by %g, but the training patches had a contrast "
                               "of %g; give the image in the patches' units",
                               fabs(pixel), d->contrast);
            c.noisy[row * width + col] = (float)(pixel / d->contrast);
        }
    }
    UN_TRY(ascend(d, prior_weight, &c));
    for (int64_t p = 0; p < noisy.height * noisy.width; p++) {
        const int64_t at = (p / noisy.width + margin) * width + p % noisy.width + margin;
        denoised[p] = noisy.pixels[p] + d->contrast * (c.x[at] - c.noisy[at]);
    }
    return UNNORM_OK;
}

/* A sample of the image, y, and the same nudged by a fifth of σ, up or down at random. */
typedef struct probe {
    image plain, nudged;
    double *from_plain, *from_nudged;
} probe;

static const double NUDGE = 0.2;

/* The row or column of the image that one of the probe's comes from. */
static int64_t probed(int64_t index, int64_t length) {
    if (length <= (int64_t)PROBE_BLOCKS * PROBE_BLOCK)
        return index;
    const int64_t centre = (2 * (index / PROBE_BLOCK) + 1) * length / PROBE_BLOCKS / 2;
    return centre - PROBE_BLOCK / 2 + index % PROBE_BLOCK;
}

static unnorm_status make_probe(const denoiser *d, image noisy, un_arena *arena, probe *made) {
    const int64_t side = (int64_t)PROBE_BLOCKS * PROBE_BLOCK;
    const int64_t height = un_min(noisy.height, side), width = un_min(noisy.width, side);
    double *plain = un_matrix(arena, height, width), *nudged = un_matrix(arena, height, width);
    *made = (probe){{plain, height, width},
                    {nudged, height, width},
                    un_matrix(arena, height, width),
                    un_matrix(arena, height, width)};
    UN_TRY(arena->status);
    un_random random = un_random_seeded(0);
    for (int64_t p = 0; p < height * width; p++) {
        plain[p] = noisy.pixels[probed(p / width, noisy.height) * noisy.width +
                                probed(p % width, noisy.width)];
        nudged[p] = plain[p] + (un_random_below(&random, 2) ? NUDGE : -NUDGE) * d->deviation;
    }
    return UNNORM_OK;
}

/* Stein's unbiased estimate of the squared error of the denoiser D, less a constant and over σ²:
 * |D(y) − y|²/σ² + 2 div D, with the divergence taken along the nudge. */
static unnorm_status estimate_risk(const denoiser *d, const probe *p, double prior_weight,
                                   double *risk) {
    UN_TRY(denoise(d, prior_weight, p->plain, p->from_plain));
    UN_TRY(denoise(d, prior_weight, p->nudged, p->from_nudged));
    *risk = 0;
    for (int64_t i = 0; i < p->plain.height * p->plain.width; i++) {
        const double residual = (p->from_plain[i] - p->plain.pixels[i]) / d->deviation;
        const double nudge = (p->nudged.pixels[i] - p->plain.pixels[i]) / d->deviation;
        const double response = (p->from_nudged[i] - p->from_plain[i]) / d->deviation;
        *risk += residual * residual + 2 * nudge * response / (NUDGE * NUDGE);
    }
    return UNNORM_OK;
}

/* Walks downhill in risk by a constant ratio, then takes the bottom of a parabola in log λ. The
 * start is a power law through the best λ for photographs under the default options. */
static unnorm_status choose_prior_weight(const denoiser *d, image noisy, double *prior_weight) {
    UN_ARENA(arena);
    probe p;
    UN_TRY(make_probe(d, noisy, &arena, &p));
    double best = fmin(1, 0.32 * pow(d->deviation / d->contrast, -0.7)), ratio = 1.25;
    double behind = 0, here = 0, ahead = 0;
    UN_TRY(estimate_risk(d, &p, best / ratio, &behind));
    UN_TRY(estimate_risk(d, &p, best, &here));
    if (behind < here) {
        const double lower = behind;
        behind = here;
        here = lower;
        best /= ratio;
        ratio = 1 / ratio;
    }
    for (int n_probes = 2; n_probes < MAX_PROBES; n_probes++) {
        UN_TRY(estimate_risk(d, &p, best * ratio, &ahead));
        if (ahead > here) {
            best *= pow(ratio, (behind - ahead) / (behind - 2 * here + ahead) / 2);
            break;
        }
        behind = here;
        here = ahead;
        best *= ratio;
    }
    *prior_weight = best;
    return UNNORM_OK;
}

static double deviation_of(image x) {
    const int64_t n = x.height * x.width;
    double sum = 0, squares = 0;
    for (int64_t p = 0; p < n; p++) {
        sum += x.pixels[p] - x.pixels[0];
        squares += pow(x.pixels[p] - x.pixels[0], 2);
    }
    return sqrt(fabs(squares - sum * sum / (double)n) / (double)n);
}

unnorm_status unnorm_random_field_denoise(const unnorm_model *model, const double *noisy,
                                          int64_t height, int64_t width, double noise_deviation,
                                          double prior_weight, double *denoised, int64_t length) {
    UN_REQUIRE(noisy);
    UN_REQUIRE(denoised);
    UN_TRY(un_check_images(model, 1, height, width));
    UN_TRY(un_check_length("the output", length, height * width));
    UN_TRY(un_check_pixels(noisy, 0, height, width));
    const denoiser d = {model, noise_deviation, *un_values(model, FIELD_CONTRAST),
                        largest_curvature(model)};
    if (!(noise_deviation > 0))
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "the noise's deviation must be positive, not %g",
                       noise_deviation);
    if (noise_deviation > LARGEST_NOISE * d.contrast)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "the noise's deviation is %g, but the training patches had a contrast of "
                       "%g; give the image and its noise in the patches' units",
                       noise_deviation, d.contrast);
    if (!(prior_weight >= 0 && prior_weight <= 1e6))
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "prior_weight must be from 0 to 1e6, not %g",
                       prior_weight);
    const image whole = {noisy, height, width};
    const double least = LEAST_DEVIATION * d.contrast;
    if (noise_deviation < least && deviation_of(whole) < least)
        return UN_FAIL(UNNORM_ERROR_DATA,
                       "the image's deviation is only %g and its noise's %g, but the training "
                       "patches had a contrast of %g; give both in the patches' units",
                       deviation_of(whole), noise_deviation, d.contrast);
    if (prior_weight == 0)
        UN_TRY(choose_prior_weight(&d, whole, &prior_weight));
    return denoise(&d, prior_weight, whole, denoised);
}
