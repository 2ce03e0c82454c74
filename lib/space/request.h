/* The domain that a model has when the caller may give it a name, ends, both or neither. */
#ifndef UN_SPACE_REQUEST_H
#define UN_SPACE_REQUEST_H

#include "space/space.h"

typedef struct un_domain_request {
    un_domain_id own;    /* The model's, if nothing is asked for. */
    bool takes_interval; /* So that ends alone ask for one. */
    bool is_named;
    un_domain_id named;
    un_interval ends; /* Infinite where they were not given. */
} un_domain_request;

un_domain_id un_requested_name(un_domain_request request);
un_declaration un_requested_domain(un_domain_request request);

/* Whether ends were given that the domain does not have. */
bool un_has_unused_ends(un_domain_request request);

#endif
