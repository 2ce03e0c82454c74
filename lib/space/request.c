#include "space/request.h"

static bool has_other_ends(un_interval given, un_domain_id id) {
    const un_interval ends = un_named_domains[id].ends;
    return (isfinite(given.lower) && given.lower != ends.lower) ||
           (isfinite(given.upper) && given.upper != ends.upper);
}

un_domain_id un_requested_name(un_domain_request request) {
    if (request.is_named)
        return request.named;
    return request.takes_interval && has_other_ends(request.ends, request.own) ? UN_DOMAIN_INTERVAL
                                                                               : request.own;
}

/* Without a name, an upper end alone cuts the model's own half-line. A model whose own domain
 * leaves out its end does so under any name for it. */
un_declaration un_requested_domain(un_domain_request request) {
    const un_declaration own = un_declare(request.own);
    un_declaration domain = un_declare(un_requested_name(request));
    if (domain.id != UN_DOMAIN_INTERVAL)
        return own.id == UN_DOMAIN_POSITIVE ? own : domain;
    domain.ends = request.ends;
    if (!request.is_named && isinf(domain.ends.lower) && domain.ends.upper > own.ends.lower)
        domain.ends.lower = own.ends.lower;
    return domain;
}

bool un_has_unused_ends(un_domain_request request) {
    const un_domain_id id = un_requested_name(request);
    return id != UN_DOMAIN_INTERVAL && has_other_ends(request.ends, id);
}
