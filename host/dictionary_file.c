#include "host/dictionary_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "host/dictionary.h"
#include "host/table_layout.h"
#include "host/write/output.h"

static const uint8_t magic[DICTIONARY_MAGIC_BYTES] = {0x89, 'K', 'W', 'S', '\r', '\n', 0x1a, '\n'};

enum {
    SECTION_ALIGNMENT = 64,
    // Every release reads these.
    SECTION_KEYWORDS = 0,
    SECTION_ALLOWED = SECTION_KEYWORDS + LIST_PARTS,
    SOURCE_SECTIONS = SECTION_ALLOWED + LIST_PARTS,
    // These are read only by a build with the same TABLE_LAYOUT.
    SECTION_SHAPES = SOURCE_SECTIONS,
    SECTION_MATCHER,
    SECTION_AUTOMATON = SECTION_MATCHER + MATCHER_OWN_TABLES,
    SECTIONS = SECTION_AUTOMATON + TABLE_COUNT
};

typedef struct file_header {
    uint8_t magic[DICTIONARY_MAGIC_BYTES];
    uint64_t checksum; // of all that follows it
    uint64_t size;
    uint32_t format, unicode_version, layout, match;
    uint64_t section_count;
} file_header;

typedef struct file_section {
    uint64_t offset, size;
} file_section;

bool is_dictionary_file(const void *start, size_t size) {
    // Half of the magic number is enough: a file that was cut, or whose line ends were converted, is no keyword list.
    return size >= sizeof magic / 2 && memcmp(start, magic, sizeof magic / 2) == 0;
}

static uint64_t checksum(const uint8_t *image, size_t size) {
    return XXH3_64bits(image + offsetof(file_header, size), size - offsetof(file_header, size));
}

// Builds the tables that `auto` would, and lists what goes into each section. `shapes` is one of them.
static kws_status list_sections(const kws_dictionary *dictionary, matcher *shapes, table *sections, kws_error *error) {
    const automaton *exact = &dictionary->matcher.exact;
    uint32_t saved = 0;
    if (exact->distinct_count)
        saved = 1 << TABLE_LOOKUP | dfa_is_affordable(exact) << TABLE_DFA;
    TRY(dictionary_need(dictionary, saved, error));
    saved |= 1 << TABLE_LINKS | 1 << TABLE_TEXT | 1 << TABLE_ORDER;
    pthread_mutex_t *lock = (pthread_mutex_t *)&dictionary->lock; // another thread may be building another table
    pthread_mutex_lock(lock);
    memcpy(shapes, &dictionary->matcher, sizeof *shapes);
    pthread_mutex_unlock(lock);

    keyword_list_parts(&dictionary->keywords, sections + SECTION_KEYWORDS);
    keyword_list_parts(&dictionary->allowed, sections + SECTION_ALLOWED);
    sections[SECTION_SHAPES] = (table){shapes, sizeof *shapes};
    memcpy(sections + SECTION_MATCHER, shapes->tables, MATCHER_OWN_TABLES * sizeof(table));
    for (table_id id = 0; id < TABLE_COUNT; id++)
        sections[SECTION_AUTOMATON + id] = saved >> id & 1 ? exact->tables[id] : (table){};
    memset(shapes->tables, 0, sizeof shapes->tables);
    memset(shapes->exact.tables, 0, sizeof shapes->exact.tables);
    shapes->exact.trie = (state_shape){};
    shapes->owns_tables = shapes->exact.owned_tables = 0;
    return KWS_OK;
}

kws_status kws_dictionary_to_bytes(const kws_dictionary *dictionary, void **bytes, size_t *size, kws_error *error) {
    *bytes = nullptr;
    matcher shapes;
    table sections[SECTIONS];
    file_section places[SECTIONS];
    TRY(list_sections(dictionary, &shapes, sections, error));
    file_header header = {.size = sizeof header + sizeof places,
                          .format = DICTIONARY_FORMAT_VERSION,
                          .unicode_version = unicode_data.version,
                          .layout = TABLE_LAYOUT,
                          .match = shapes.shape.match,
                          .section_count = SECTIONS};
    memcpy(header.magic, magic, sizeof magic);
    for (size_t i = 0; i < SECTIONS; i++) {
        places[i] = (file_section){round_up((int64_t)header.size, SECTION_ALIGNMENT), sections[i].size};
        header.size = places[i].offset + places[i].size;
    }
    header.size = round_up((int64_t)header.size + 1, SECTION_ALIGNMENT); // tables are read in whole vectors
    uint8_t *image = calloc(header.size, 1);
    if (!image)
        return OUT_OF_MEMORY(error);
    memcpy(image, &header, sizeof header);
    memcpy(image + sizeof header, places, sizeof places);
    for (size_t i = 0; i < SECTIONS; i++)
        if (sections[i].size)
            memcpy(image + places[i].offset, sections[i].data, sections[i].size);
    ((file_header *)image)->checksum = checksum(image, header.size);
    *bytes = image;
    *size = header.size;
    return KWS_OK;
}

static kws_status write_image(output *file, const char *path, const void *image, size_t size, kws_error *error) {
    if (compression_of(path, nullptr) != COMPRESSION_NONE)
        return FAIL(error, KWS_ERROR_ARGUMENT, "%s: a dictionary file is mapped, so it cannot be compressed", path);
    TRY(output_open(file, path, 1, error));
    TRY(output_write(file, image, size, error));
    TRY(output_finish(file, error));
    return output_publish(file, error);
}

kws_status kws_dictionary_save(const kws_dictionary *dictionary, const char *path, kws_error *error) {
    void *image = nullptr;
    size_t size = 0;
    TRY(kws_dictionary_to_bytes(dictionary, &image, &size, error));
    output file = {};
    kws_status status = write_image(&file, path, image, size, error);
    output_close(&file);
    free(image);
    return status;
}

static kws_status check_header(table image, const char *name, kws_error *error) {
    const file_header *header = image.data;
    if (!is_dictionary_file(image.data, image.size))
        return FAIL(error, KWS_ERROR_FORMAT, "%s is not a dictionary file", name);
    bool has_header = image.size >= sizeof *header;
    if (!has_header || (memcmp(header->magic, magic, sizeof magic) == 0 && header->size > image.size))
        return FAIL(error, KWS_ERROR_FORMAT, "%s is cut short or damaged: it ends after %zu bytes", name, image.size);
    if (memcmp(header->magic, magic, sizeof magic) != 0 || header->size != image.size ||
        header->checksum != checksum(image.data, image.size))
        return FAIL(error, KWS_ERROR_FORMAT, "%s is damaged: its checksum is wrong", name);
    if (header->format != DICTIONARY_FORMAT_VERSION)
        return FAIL(error, KWS_ERROR_FORMAT, "%s has format version %u, which needs a later release of kwscan", name,
                    header->format);
    return KWS_OK;
}

// Whether the first `count` sections lie within the image.
static bool find_sections(table image, size_t count, table *sections) {
    const file_header *header = image.data;
    const file_section *places = (const file_section *)(header + 1);
    if (header->section_count < count || sizeof *header + count * sizeof *places > image.size)
        return false;
    for (size_t i = 0; i < count; i++) {
        if (places[i].offset % SECTION_ALIGNMENT || places[i].offset > image.size ||
            places[i].size > image.size - places[i].offset)
            return false;
        sections[i] =
            (table){places[i].size ? (const uint8_t *)image.data + places[i].offset : nullptr, places[i].size};
    }
    return true;
}

// False if the tables are not ones that this build would make.
static bool borrow_tables(kws_dictionary *self) {
    const file_header *header = self->image.data;
    table sections[SECTIONS];
    if (header->layout != TABLE_LAYOUT || header->unicode_version != unicode_data.version ||
        !find_sections(self->image, SECTIONS, sections) || sections[SECTION_SHAPES].size != sizeof(matcher))
        return false;
    matcher *tables = memcpy(&self->matcher, sections[SECTION_SHAPES].data, sizeof(matcher));
    tables->owns_tables = tables->exact.owned_tables = 0;
    memcpy(tables->tables, sections + SECTION_MATCHER, MATCHER_OWN_TABLES * sizeof(table));
    memcpy(tables->exact.tables, sections + SECTION_AUTOMATON, sizeof tables->exact.tables);
    matcher_borrow(tables, self->keywords.label_ids.data);
    for (table_id id = 0; id < TABLE_COUNT; id++)
        self->ready |= (uint32_t)(tables->exact.tables[id].data != nullptr) << id;
    size_t entries = (size_t)self->keywords.texts.count + self->allowed.texts.count;
    return entries && tables->shape.match == header->match && tables->keyword_count == self->keywords.texts.count &&
           tables->exact.tables[TABLE_LINKS].size == entries * sizeof(entry_link);
}

static kws_status read_image(kws_dictionary *self, const char *name, kws_error *error) {
    TRY(check_header(self->image, name, error));
    const file_header *header = self->image.data;
    table sections[SOURCE_SECTIONS];
    if (header->match > KWS_MATCH_LEFTMOST_FIRST || !find_sections(self->image, SOURCE_SECTIONS, sections) ||
        !keyword_list_borrow(&self->keywords, sections + SECTION_KEYWORDS) ||
        !keyword_list_borrow(&self->allowed, sections + SECTION_ALLOWED))
        return FAIL(error, KWS_ERROR_FORMAT, "%s is damaged, or has options that need a later release of kwscan", name);
    TRY(keyword_list_index_labels(&self->keywords, error));
    if (!borrow_tables(self)) {
        self->ready = 0;
        TRY(compile_lists(&self->matcher, &self->keywords, &self->allowed, header->match, error));
    }
    kws_error cause;
    kws_status status = compile_expressions(self, &self->keywords, &self->allowed, &cause);
    if (status == KWS_OK)
        return KWS_OK;
    if (status == KWS_ERROR_MEMORY)
        return OUT_OF_MEMORY(error);
    return FAIL(error, KWS_ERROR_FORMAT, "%s is damaged, or needs a later release of kwscan: %s", name, cause.message);
}

static kws_status map_file(int file, const char *path, table *image, kws_error *error) {
    struct stat facts;
    if (file < 0 || fstat(file, &facts) != 0)
        return FAIL(error, KWS_ERROR_IO, "cannot open %s: %s", path, strerror(errno));
    if (!S_ISREG(facts.st_mode))
        return FAIL(error, KWS_ERROR_IO, "cannot load %s: a dictionary must be a regular file", path);
    if (!facts.st_size)
        return KWS_OK;
    void *data = mmap(nullptr, facts.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    if (data == MAP_FAILED)
        return FAIL(error, KWS_ERROR_IO, "cannot map %s: %s", path, strerror(errno));
    *image = (table){data, facts.st_size};
    return KWS_OK;
}

static kws_status copy_bytes(const void *bytes, size_t size, table *image, kws_error *error) {
    if (!size)
        return KWS_OK;
    void *data = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED)
        return OUT_OF_MEMORY(error);
    *image = (table){memcpy(data, bytes, size), size};
    return KWS_OK;
}

// Reads the image, if `status` says that there is one, and frees the dictionary on any failure.
static kws_status finish_loading(kws_status status, const char *name, kws_dictionary **dictionary, kws_error *error) {
    if (status == KWS_OK)
        status = read_image(*dictionary, name, error);
    if (status != KWS_OK) {
        kws_dictionary_free(*dictionary);
        *dictionary = nullptr;
    }
    return status;
}

kws_status kws_dictionary_load(const char *path, kws_dictionary **dictionary, kws_error *error) {
    TRY(dictionary_new(dictionary, error));
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    kws_status status = map_file(file, path, &(*dictionary)->image, error);
    if (file >= 0)
        close(file);
    return finish_loading(status, path, dictionary, error);
}

kws_status kws_dictionary_from_bytes(const void *bytes, size_t size, kws_dictionary **dictionary, kws_error *error) {
    TRY(dictionary_new(dictionary, error));
    return finish_loading(copy_bytes(bytes, size, &(*dictionary)->image, error), "the data", dictionary, error);
}
