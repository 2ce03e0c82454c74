/* What the domains of several columns share. */
#ifndef UN_SPACE_JOINT_H
#define UN_SPACE_JOINT_H

#include "base/system.h"
#include "space/domain.h"

/* Such as "columns 2 to 4". */
static inline un_list un_name_columns(const un_domain *domain) {
    un_list text = {0};
    const int64_t first = domain->columns[0], last = domain->columns[domain->width - 1];
    if (last - first + 1 == domain->width)
        un_list_add(&text, "columns %" PRId64 " to %" PRId64, first, last);
    else
        un_list_add(&text, "the %" PRId64 " columns marked from %" PRId64 " to %" PRId64,
                    domain->width, first, last);
    return text;
}

#endif
