// Makes a workload's keywords, dictionary and rows. Whatever is generated is the same on every run.
#pragma once

#include "tools/bench/suite/workload.h"

kws_status make_keywords(const list_recipe *recipe, sample *keywords, kws_error *error);
kws_status make_dictionary(const list_recipe *recipe, const sample *keywords, kws_dictionary **made, kws_error *error);

// One copy of the text, as rows. If the workload has a `size`, rows past it are left out, and `cut` is set.
kws_status make_rows(const workload *source, const sample *keywords, sample *rows, bool *cut, kws_error *error);
