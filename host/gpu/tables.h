// A dictionary's tables on GPUs: uploaded once for each device and engine, and shared by all its scanners.
#pragma once

#include "device/gpu.h"

typedef struct gpu_tables gpu_tables;

// Starts CUDA, and builds and uploads the tables, unless that is done. They last as long as the dictionary.
kws_status gpu_tables_get(const kws_dictionary *dictionary, int device_index, kws_engine engine,
                          const gpu_matcher **tables, kws_error *error);
// The tables if they are on the device already, or null. It never touches CUDA.
const gpu_matcher *gpu_tables_find(const kws_dictionary *dictionary, int device_index, kws_engine engine);
void gpu_tables_free(kws_dictionary *dictionary);
