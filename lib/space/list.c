#include "space/list.h"

#include <string.h>

#define DECLARE(id, name, type, lower, upper) extern const un_domain_type type;
#define ENTRY(id, name, type, lower, upper) {name, &(type), {lower, upper}},

UN_DOMAINS(DECLARE) /* NOLINT(readability-redundant-declaration) */

const un_named_domain un_named_domains[] = {UN_DOMAINS(ENTRY)};

unnorm_status un_find_domain(const char *name, un_domain_id *id) {
    UN_REQUIRE(name);
    un_list names = {0};
    for (*id = 0; *id < UN_N_DOMAINS; ++*id) {
        if (strcmp(un_named_domains[*id].name, name) == 0)
            return UNNORM_OK;
        un_list_add(&names, "'%s'", un_named_domains[*id].name);
    }
    return UN_FAIL(UNNORM_ERROR_ARGUMENT, "domain must be one of %s, not '%s'", names.text, name);
}
