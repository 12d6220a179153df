// A list compiled for every engine and peer that will run it. Workloads with the same list share one.
#pragma once

#include <pthread.h>

#include "tools/bench/suite/settings.h"

typedef struct kit {
    const settings *asked;
    const list_recipe *recipe;
    sample keywords;
    kws_dictionary *dictionary;
    void *tables[MOST_RUNNERS]; // of the peers
    kws_error failure;
    pthread_t thread;
} kit;

// Makes the kits of all chosen workloads, side by side, and returns when all is quiet again. One that failed says so.
kws_status kits_make(const settings *asked, buffer *kits, kws_error *error);
const kit *kits_find(const buffer *kits, const list_recipe *recipe);
void kits_free(buffer *kits);

// Whether a runner was asked for, and can do this job on this list there.
bool can_run(const settings *asked, const list_recipe *recipe, int runner, venue where, int job);
const void *kit_tables(const kit *self, int runner);
kws_scanner_options scanner_options(const settings *asked, venue where, int runner);
