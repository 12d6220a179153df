#include "host/gpu/tables.h"

#include <stdlib.h>
#include <unistd.h>

#include "device/runtime.h"
#include "host/dictionary.h"

// The list only grows, at its head and under the dictionary's lock, so it can be read without the lock.
struct gpu_tables {
    gpu_tables *next;
    int device_index;
    kws_engine engine;
    pid_t process;
    gpu_matcher *uploaded;
};

static bool is_inherited(const gpu_tables *list) {
    return list && list->process != getpid();
}

const gpu_matcher *gpu_tables_find(const kws_dictionary *dictionary, int device_index, kws_engine engine) {
    for (const gpu_tables *each = dictionary->gpu; each; each = each->next)
        if (each->device_index == device_index && each->engine == engine)
            return is_inherited(each) ? nullptr : each->uploaded;
    return nullptr;
}

static kws_status add_tables(kws_dictionary *dictionary, int device_index, kws_engine engine, kws_error *error) {
    if (gpu_tables_find(dictionary, device_index, engine))
        return KWS_OK;
    gpu_tables *added = malloc(sizeof *added);
    if (!added)
        return OUT_OF_MEMORY(error);
    *added = (gpu_tables){dictionary->gpu, device_index, engine, getpid(), nullptr};
    kws_status status = gpu_matcher_new(&dictionary->matcher, &dictionary->regex, engine, &added->uploaded, error);
    if (status == KWS_OK)
        dictionary->gpu = added;
    else
        free(added);
    return status;
}

static kws_status upload(kws_dictionary *dictionary, int device_index, kws_engine engine, kws_error *error) {
    TRY(dictionary_need(dictionary, gpu_tables_needed(&dictionary->matcher.exact, engine), error));
    if (dictionary->regex.literals)
        TRY(dictionary_need(dictionary->literals, gpu_tables_needed(dictionary->regex.literals, engine), error));
    pthread_mutex_lock(&dictionary->lock);
    kws_status status = add_tables(dictionary, device_index, engine, error);
    pthread_mutex_unlock(&dictionary->lock);
    return status;
}

kws_status gpu_tables_get(const kws_dictionary *dictionary, int device_index, kws_engine engine,
                          const gpu_matcher **tables, kws_error *error) {
    *tables = gpu_tables_find(dictionary, device_index, engine);
    if (*tables)
        return KWS_OK;
    if (is_inherited(dictionary->gpu))
        return FAIL(error, KWS_ERROR_NO_DEVICE, "a forked process cannot use the GPU once its parent has");
    gpu_caller previous = {};
    TRY(gpu_enter(device_index, &previous, error));
    kws_status status = upload((kws_dictionary *)dictionary, device_index, engine, error);
    gpu_leave(previous);
    *tables = gpu_tables_find(dictionary, device_index, engine);
    return status;
}

void gpu_tables_free(kws_dictionary *dictionary) {
    for (gpu_tables *each = dictionary->gpu, *next; each; each = next) {
        next = each->next;
        gpu_caller previous = {};
        bool entered = !is_inherited(each) && gpu_enter(each->device_index, &previous, nullptr) == KWS_OK;
        gpu_matcher_free(each->uploaded);
        if (entered)
            gpu_leave(previous);
        free(each);
    }
    dictionary->gpu = nullptr;
}
