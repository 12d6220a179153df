// Reading Arrow arrays as rows, without copying. The entry points are in kwscan.h.
#pragma once

#include "automaton/base.h"
#include "host/arrow_abi.h"

// Fails unless arrays of this type can be rows.
kws_status check_arrow_type(const struct ArrowSchema *schema, kws_error *error);
