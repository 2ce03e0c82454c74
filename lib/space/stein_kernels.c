/* The Stein kernel between one row x and a vector of rows y. With r = φ(x) − φ(y), and a prime for
 * what belongs to y,
 *
 *     h = eᴱ (c₁ u^(−1/2) + c₃ u^(−3/2) − 3 c₅ u^(−5/2))
 *
 * A direction of a domain that adds to u adds
 *
 *     aa′ to c₁        a V′·r − a′ V·r + V·V′ to c₃        (V·r)(V′·r) to c₅
 *
 * and a domain that adds to E adds its own Stein kernel, divided by its base kernel, to c₁. */
#include "numeric/vector.h"
#include "space/stein.h"

typedef struct sums {
    vec u, exponent, c1, c3, c5;
} sums;

/* The features of one domain, for x and for y. */
typedef struct pair {
    const real *x;
    const vec *y;
    int64_t x_stride, y_stride;
} pair;

UN_INLINE real of_x(pair p, int64_t k) {
    return p.x[k * p.x_stride];
}

UN_INLINE vec of_y(pair p, int64_t k) {
    return p.y[k * p.y_stride];
}

UN_INLINE pair skip(pair p, int64_t n_features) {
    return (pair){p.x + n_features * p.x_stride, p.y + n_features * p.y_stride, p.x_stride,
                  p.y_stride};
}

UN_INLINE void add_lines(pair p, int64_t n_lines, sums *s) {
    vec squares = vec_all(0);
    for (int64_t j = 0; j < n_lines; j++, p = skip(p, 2)) {
        const vec r = of_x(p, 0) - of_y(p, 0);
        squares += r * r;
        s->c1 += of_x(p, 1) * of_y(p, 1);
        s->c3 += (of_x(p, 1) - of_y(p, 1)) * r;
    }
    s->u += squares;
    s->c3 += (real)n_lines;
    s->c5 += squares;
}

UN_INLINE void add_weighted(pair p, sums *s) {
    const vec r = of_x(p, 0) - of_y(p, 0), weights = of_x(p, 2) * of_y(p, 2);
    s->u += r * r;
    s->c1 += of_x(p, 1) * of_y(p, 1);
    s->c3 += (of_x(p, 1) * of_y(p, 2) - of_y(p, 1) * of_x(p, 2)) * r + weights;
    s->c5 += weights * r * r;
}

/* V is the unit tangent, so V·r = V′·r = sin(θ − θ′)/σ and V·V′ = cos(θ − θ′). */
UN_INLINE void add_circle(pair p, sums *s) {
    const real sigma = of_x(p, 3);
    const vec across = of_x(p, 0) - of_y(p, 0), up = of_x(p, 1) - of_y(p, 1);
    const vec chord = across * across + up * up;
    const vec along = sigma * (of_x(p, 0) * up - of_x(p, 1) * across);
    s->u += chord;
    s->c1 += of_x(p, 2) * of_y(p, 2);
    s->c3 += (of_x(p, 2) - of_y(p, 2)) * along + 1 - sigma * sigma / 2 * chord;
    s->c5 += along * along;
}

/* In the coordinates φ, Vₖ = mₖ(eₖ − σₖφ). */
UN_INLINE void add_simplex(pair p, int64_t width, sums *s) {
    vec x_r = vec_all(0), y_r = vec_all(0), x_y = vec_all(0);
    for (int64_t k = 0; k < width; k++) {
        const vec r = of_x(p, 4 * k) - of_y(p, 4 * k);
        s->u += r * r;
        x_r += of_x(p, 4 * k) * r;
        y_r += of_y(p, 4 * k) * r;
        x_y += of_x(p, 4 * k) * of_y(p, 4 * k);
    }
    for (int64_t k = 0; k < width; k++, p = skip(p, 4)) {
        const real sigma = of_x(p, 3);
        const vec r = of_x(p, 0) - of_y(p, 0);
        const vec along_x = of_x(p, 2) * (r - sigma * x_r),
                  along_y = of_y(p, 2) * (r - sigma * y_r);
        s->c1 += of_x(p, 1) * of_y(p, 1);
        s->c3 += of_x(p, 1) * along_y - of_y(p, 1) * along_x +
                 of_x(p, 2) * of_y(p, 2) * (1 - sigma * (of_x(p, 0) + of_y(p, 0) - sigma * x_y));
        s->c5 += along_x * along_y;
    }
}

/* With t = x·y, E = 1 + λ(t − 1) and Vₖ = (eₖ − xₖx)/√λ. The features hold √λ a, whose product
 * with x is 1 − q. */
UN_INLINE void add_sphere(pair p, int64_t width, sums *s) {
    const real lambda = of_x(p, 0), q = (real)width;
    vec t = vec_all(0), products = vec_all(0), crossed = vec_all(0);
    p = skip(p, 1);
    for (int64_t k = 0; k < width; k++, p = skip(p, 2)) {
        t += of_x(p, 0) * of_y(p, 0);
        products += of_x(p, 1) * of_y(p, 1);
        crossed += of_x(p, 1) * of_y(p, 0) + of_y(p, 1) * of_x(p, 0);
    }
    s->exponent += 1 + lambda * (t - 1);
    s->c1 += products / lambda - t * crossed - q + t * t + lambda * t * (t * t - 1);
}

/* Ag = g − E[g | the other columns]. The term is the product of the two rows' residuals, under the
 * base kernel of the other columns alone. */
UN_INLINE void add_states(pair p, int64_t width, real decay, real growth, sums *s) {
    const vec_mask same = of_y(p, 0) == of_x(p, 0);
    vec product = vec_all(0);
    for (int64_t k = 1; k <= width; k++)
        product += of_x(p, k) * of_y(p, k);
    s->exponent -= vec_where(same, vec_all(0), vec_all(decay));
    s->c1 += vec_where(same, product, growth * product);
}

/* Ag = up · g(x + 1) − down · g(x), and E = −λ(x − y)²/2. Where the ratio of κ(x, y + 1) to κ would
 * overflow, κ itself is 0. */
UN_INLINE void add_steps(pair p, sums *s) {
    const real lambda = of_x(p, 3), limit = BY_PRECISION(300, 40);
    const vec r = of_x(p, 0) - of_y(p, 0);
    const vec slope = vec_max(vec_min(lambda * r, vec_all(limit)), vec_all(-limit));
    s->exponent -= lambda / 2 * r * r;
    s->c1 += of_x(p, 1) * (of_y(p, 1) - of_y(p, 2) * vec_exp(-slope - lambda / 2)) +
             of_x(p, 2) * (of_y(p, 2) - of_y(p, 1) * vec_exp(slope - lambda / 2));
}

UN_INLINE vec stein_kernel(const un_stein_kernel *kernel, real growth, pair p) {
    sums s = {.u = vec_all(1)};
    for (const un_stein_term *t = kernel->terms; t < kernel->terms + kernel->n_terms; t++) {
        const int64_t n_features = un_stein_n_features(*t);
        if (t->form == UN_STEIN_LINE)
            add_lines(p, t->n_domains, &s);
        for (int64_t j = 0; t->form != UN_STEIN_LINE && j < t->n_domains; j++) {
            const pair own = skip(p, j * n_features);
            if (t->form == UN_STEIN_STATES)
                add_states(own, t->width, (real)kernel->decay, growth, &s);
            else if (t->form == UN_STEIN_WEIGHTED)
                add_weighted(own, &s);
            else if (t->form == UN_STEIN_CIRCLE)
                add_circle(own, &s);
            else if (t->form == UN_STEIN_SIMPLEX)
                add_simplex(own, t->width, &s);
            else if (t->form == UN_STEIN_SPHERE)
                add_sphere(own, t->width, &s);
            else
                add_steps(own, &s);
        }
        p = skip(p, t->n_domains * n_features);
    }
    const vec root = 1 / vec_sqrt(s.u), inverse = root * root;
    const vec h = root * (s.c1 + inverse * (s.c3 - 3 * inverse * s.c5));
    if (vec_every(s.exponent == 0))
        return h;
    return h * vec_exp(s.exponent);
}

static void pairs(const un_stein_kernel *kernel, const void *x, int64_t stride, const void *panel,
                  int64_t lanes, void *h) {
    const int64_t n_vecs = lanes / VEC_WIDTH;
    const real growth = vec_exp(vec_all((real)kernel->decay))[0];
    for (int64_t i = 0; i < n_vecs; i++)
        ((vec *)h)[i] =
            stein_kernel(kernel, growth, (pair){x, (const vec *)panel + i, stride, n_vecs});
}

static void diagonal(const un_stein_kernel *kernel, const void *panel, int64_t lanes, void *h) {
    const real growth = vec_exp(vec_all((real)kernel->decay))[0];
    for (int64_t i = 0; i < lanes; i++) {
        const pair p = {(const real *)panel + i, (const vec *)panel + i / VEC_WIDTH, lanes,
                        lanes / VEC_WIDTH};
        ((real *)h)[i] = stein_kernel(kernel, growth, p)[i % VEC_WIDTH];
    }
}

const un_stein_kernels UN_KERNEL(un_stein_kernels) = {.pairs = pairs, .diagonal = diagonal};
