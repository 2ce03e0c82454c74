/* Whether the rows have a density on the domain that was declared for them. */
#ifndef UN_CORE_SUPPORT_H
#define UN_CORE_SUPPORT_H

#include "core/model.h"

/* Warns, naming the domain that the rows have, if they are discrete, lie on a simplex, a sphere or
 * a plane, or end abruptly inside the domain. With `whole_rows`, for a model whose estimate
 * survives such faults, a fault counts only if every column shares it. It draws some rows. */
unnorm_status un_warn_of_support(const unnorm_model *model, un_training *training, bool whole_rows);

#endif
