// Whole numbers and sizes as people type them.
#pragma once

#include <ctype.h>
#include <errno.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>

#include "automaton/base.h"

// Digits and, `with_unit`, perhaps K, M, G or T for a power of 1,024. False for anything else.
static inline bool read_number(const char *text, bool with_unit, int64_t *value) {
    static const char units[] = "KMGT";
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    if (!isdigit((unsigned char)*text) || errno)
        return false;
    const char *unit = with_unit && *end ? strchr(units, toupper((unsigned char)*end)) : nullptr;
    if (!unit)
        return !*end;
    bool well_ended = !end[1] || strcasecmp(end + 1, "B") == 0 || strcasecmp(end + 1, "iB") == 0;
    return well_ended && !ckd_mul(value, *value, INT64_C(1) << 10 * (unit - units + 1));
}
