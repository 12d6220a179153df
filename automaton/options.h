// The groups that a keyword's options fall into.
#pragma once

#include "automaton/base.h"

constexpr uint32_t DECOMPOSING_OPTIONS = KWS_NORMALIZE | KWS_STRIP_ACCENTS;
constexpr uint32_t FOLD_OPTIONS = KWS_IGNORE_CASE | DECOMPOSING_OPTIONS | KWS_COLLAPSE_SPACE;
constexpr uint32_t BOUNDARY_OPTIONS =
    KWS_BOUNDARY_WORD | KWS_BOUNDARY_WORD_START | KWS_BOUNDARY_ROW | KWS_BOUNDARY_DOMAIN;
