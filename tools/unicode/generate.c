// Writes the C source of `unicode_data` (automaton/unicode.h) to standard output, from utf8proc's tables.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "automaton/skeleton.h"

typedef struct code_range {
    uint32_t first, last;
} code_range;

// Default_Ignorable_Code_Point. utf8proc leaves out the code points that are reserved for it.
static const code_range invisible[] = {
    {0xad, 0xad},     {0x34f, 0x34f},   {0x61c, 0x61c},     {0x115f, 0x1160},   {0x17b4, 0x17b5},  {0x180b, 0x180f},
    {0x200b, 0x200f}, {0x202a, 0x202e}, {0x2060, 0x206f},   {0x3164, 0x3164},   {0xfe00, 0xfe0f},  {0xfeff, 0xfeff},
    {0xffa0, 0xffa0}, {0xfff0, 0xfff8}, {0x1bca0, 0x1bca3}, {0x1d173, 0x1d17a}, {0xe0000, 0xe0fff}};

// Thai, Lao, Myanmar, Khmer, kana and Han.
static const code_range unspaced[] = {{0xe00, 0xeff},   {0x1000, 0x109f}, {0x1780, 0x17ff},  {0x3005, 0x3007},
                                      {0x3040, 0x30ff}, {0x31f0, 0x31ff}, {0x3400, 0x4dbf},  {0x4e00, 0x9fff},
                                      {0xf900, 0xfaff}, {0xff66, 0xff9f}, {0x20000, 0x3ffff}};

// Latin, Greek, Cyrillic Ie, Hebrew and Arabic.
static const code_range bare[] = {{'A', 'Z'},     {'a', 'z'},     {0xc0, 0x2af},  {0x370, 0x3ff},
                                  {0x415, 0x415}, {0x435, 0x435}, {0x590, 0x6ff}, {0x1e00, 0x1fff}};

static const struct {
    uint32_t code;
    char letter;
} strokes[] = {{0xd8, 'O'},  {0xf8, 'o'},  {0x110, 'D'}, {0x111, 'd'}, {0x126, 'H'},
               {0x127, 'h'}, {0x131, 'i'}, {0x141, 'L'}, {0x142, 'l'}};

enum {
    DOTTED_CAPITAL_I = 0x130,
    TEXT_CODES = 64
};

typedef struct code_text {
    utf8proc_int32_t codes[TEXT_CODES];
    int length;
} code_text;

typedef struct generator {
    unicode_tables tables;
    char_info infos[CHAR_CODES];
    size_t sequence_count, info_count, block_count;
} generator;

static void require(bool condition, const char *problem) {
    if (!condition) {
        fprintf(stderr, "cannot generate the Unicode tables: %s\n", problem);
        exit(1);
    }
}

static bool is_among(uint32_t code, const code_range *ranges, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (code >= ranges[i].first && code <= ranges[i].last)
            return true;
    return false;
}

#define IS_AMONG(code, ranges) is_among(code, ranges, COUNT_OF(ranges))

static code_text map_each(code_text text, utf8proc_option_t options) {
    code_text mapped = {};
    for (int i = 0; i < text.length; i++) {
        int room = TEXT_CODES - mapped.length;
        utf8proc_ssize_t count =
            utf8proc_decompose_char(text.codes[i], mapped.codes + mapped.length, room, options, nullptr);
        require(count >= 0 && count <= room, "a character does not decompose");
        mapped.length += (int)count;
    }
    return mapped;
}

static bool same_text(const code_text *a, const code_text *b) {
    return a->length == b->length && memcmp(a->codes, b->codes, a->length * sizeof *a->codes) == 0;
}

// Decomposing, folding and dropping what is invisible, until none of them changes anything.
static code_text normalized(code_text text) {
    for (;;) {
        code_text folded = map_each(map_each(text, UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT), UTF8PROC_CASEFOLD);
        code_text visible = {};
        for (int i = 0; i < folded.length; i++)
            if (!IS_AMONG(folded.codes[i], invisible))
                visible.codes[visible.length++] = folded.codes[i];
        if (same_text(&visible, &text))
            return text;
        text = visible;
    }
}

// utf8proc has only full case folding. Where that gives several characters, the simple one is the lower case.
static int32_t simple_folding(code_text text) {
    code_text full = map_each(text, UTF8PROC_CASEFOLD);
    if (full.length == 1)
        return full.codes[0];
    return text.codes[0] == DOTTED_CAPITAL_I ? DOTTED_CAPITAL_I : utf8proc_tolower(text.codes[0]);
}

static uint8_t own_flags(uint32_t code) {
    utf8proc_category_t category = utf8proc_category((utf8proc_int32_t)code);
    bool hidden = IS_AMONG(code, invisible);
    bool mark = (category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_MC) && !hidden;
    bool word = (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO) ||
                category == UTF8PROC_CATEGORY_ND || category == UTF8PROC_CATEGORY_PC || mark;
    bool space =
        is_ascii_space(code) || code == 0x85 || (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP);
    return (word && !IS_AMONG(code, unspaced) ? CHAR_WORD : 0) | (mark ? CHAR_MARK | CHAR_LOOSE : 0) |
           (category == UTF8PROC_CATEGORY_MN ? CHAR_NONSPACING : 0) | (hidden ? CHAR_INVISIBLE : 0) |
           (space ? CHAR_SPACE : 0) | (IS_AMONG(code, bare) ? CHAR_BARE : 0);
}

// As in the C library's locales, a space that does not break is a symbol.
static char_kind kind_of(uint32_t code) {
    const utf8proc_property_t *property = utf8proc_get_property((utf8proc_int32_t)code);
    switch (property->category) {
    case UTF8PROC_CATEGORY_CN:
        return KIND_NONE;
    case UTF8PROC_CATEGORY_LU:
    case UTF8PROC_CATEGORY_LT:
        return KIND_UPPER;
    case UTF8PROC_CATEGORY_LL:
        return KIND_LOWER;
    case UTF8PROC_CATEGORY_LM:
    case UTF8PROC_CATEGORY_LO:
    case UTF8PROC_CATEGORY_ND:
    case UTF8PROC_CATEGORY_NL:
        return KIND_LETTER;
    case UTF8PROC_CATEGORY_ZS:
        return property->decomp_type == UTF8PROC_DECOMP_TYPE_NOBREAK ? KIND_SYMBOL : KIND_BLANK;
    case UTF8PROC_CATEGORY_ZL:
    case UTF8PROC_CATEGORY_ZP:
        return KIND_LINE_BREAK;
    case UTF8PROC_CATEGORY_CC:
        return KIND_CONTROL;
    default:
        return own_flags(code) & CHAR_MARK ? KIND_LETTER : KIND_SYMBOL;
    }
}

static uint32_t add_sequence(generator *self, const code_text *text, const code_text *itself) {
    if (same_text(text, itself))
        return 0;
    if (!text->length)
        return 1 << SEQUENCE_SHIFT;
    require(text->length <= LONGEST_SEQUENCE, "a decomposition is too long");
    require(self->sequence_count + text->length <= COUNT_OF(self->tables.sequences), "too many decompositions");
    memcpy(self->tables.sequences + self->sequence_count, text->codes, text->length * sizeof *text->codes);
    self->sequence_count += text->length;
    return (uint32_t)(self->sequence_count - text->length) << SEQUENCE_SHIFT | text->length;
}

static void note_joining(generator *self, uint32_t code, const code_text *parts) {
    if (!parts->length)
        return;
    uint32_t first = parts->codes[0];
    bool mark = (own_flags(code) | own_flags(first)) & CHAR_MARK;
    if (mark || is_jamo_vowel(first) || is_jamo_tail(first))
        self->infos[code].flags |= CHAR_MAY_JOIN;
    for (int i = 0; mark && i < parts->length; i++)
        self->infos[parts->codes[i]].flags |= CHAR_LOOSE;
}

static void describe(generator *self, uint32_t code) {
    char_info *info = &self->infos[code];
    info->flags |= own_flags(code);
    info->kind = kind_of(code);
    if (utf8proc_category((utf8proc_int32_t)code) == UTF8PROC_CATEGORY_CN && !(info->flags & CHAR_INVISIBLE))
        return;
    code_text itself = {{(utf8proc_int32_t)code}, 1};
    code_text canonical = map_each(itself, UTF8PROC_DECOMPOSE), folded = normalized(itself);
    info->combining_class = (uint8_t)utf8proc_get_property((utf8proc_int32_t)code)->combining_class;
    info->fold_offset = simple_folding(itself) - (int32_t)code;
    info->canonical = add_sequence(self, &canonical, &itself);
    info->normalized = same_text(&folded, &canonical) ? info->canonical : add_sequence(self, &folded, &itself);
    note_joining(self, code, &canonical);
    note_joining(self, code, &folded);
}

static bool same_info(const char_info *a, const char_info *b) {
    return a->flags == b->flags && a->combining_class == b->combining_class && a->unstroked == b->unstroked &&
           a->kind == b->kind && a->fold_offset == b->fold_offset && a->canonical == b->canonical &&
           a->normalized == b->normalized;
}

static uint16_t intern_info(generator *self, const char_info *info, uint16_t likely) {
    if (likely < self->info_count && same_info(&self->tables.infos[likely], info))
        return likely;
    for (size_t i = 0; i < self->info_count && !info->canonical; i++)
        if (same_info(&self->tables.infos[i], info))
            return (uint16_t)i;
    require(self->info_count < COUNT_OF(self->tables.infos), "too many kinds of character");
    self->tables.infos[self->info_count] = *info;
    return (uint16_t)self->info_count++;
}

static uint16_t intern_block(generator *self, const char_info *infos) {
    uint16_t places[CHAR_BLOCK];
    for (size_t i = 0; i < CHAR_BLOCK; i++)
        places[i] = intern_info(self, &infos[i], i ? places[i - 1] : 0);
    for (size_t i = 0; i < self->block_count; i++)
        if (memcmp(self->tables.places[i], places, sizeof places) == 0)
            return (uint16_t)i;
    require(self->block_count < COUNT_OF(self->tables.places), "too many blocks");
    memcpy(self->tables.places[self->block_count], places, sizeof places);
    return (uint16_t)self->block_count++;
}

static uint32_t pack_skeleton(const unicode_tables *tables, skeleton_kind kind, uint32_t code) {
    uint8_t bytes[LONGEST_SKELETON] = {};
    uint32_t length = MIN(write_skeleton(tables, kind, code, bytes), SKELETON_UNPACKED);
    return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | length << SKELETON_LENGTH_SHIFT;
}

static void print_numbers(const char *field, const void *numbers, size_t count, size_t size) {
    printf(".%s = {", field);
    for (size_t i = 0; i < count; i++)
        printf("%u,%s", size == 2 ? ((const uint16_t *)numbers)[i] : ((const uint32_t *)numbers)[i],
               i % 16 == 15 ? "\n" : "");
    puts("},");
}

static void print_tables(const generator *self) {
    const unicode_tables *tables = &self->tables;
    char *rest = nullptr, field[32];
    unsigned long major = strtoul(utf8proc_unicode_version(), &rest, 10), minor = strtoul(rest + 1, &rest, 10);
    printf("#include \"automaton/unicode.h\"\nconst unicode_tables unicode_data = {\n.version = %#lx,\n",
           major << 16 | minor << 8 | strtoul(rest + 1, nullptr, 10));
    print_numbers("blocks", tables->blocks, COUNT_OF(tables->blocks), 2);
    for (size_t i = 0; i < self->block_count; i++) {
        snprintf(field, sizeof field, "places[%zu]", i);
        print_numbers(field, tables->places[i], CHAR_BLOCK, 2);
    }
    puts(".infos = {");
    for (const char_info *info = tables->infos; info < tables->infos + self->info_count; info++)
        printf("{%d,%d,%d,%d,%d,%u,%u},\n", info->flags, info->combining_class, info->unstroked, info->kind,
               info->fold_offset, info->canonical, info->normalized);
    puts("},");
    print_numbers("sequences", tables->sequences, self->sequence_count, 4);
    print_numbers("skeletons[0]", tables->skeletons[0], BMP_CODES, 4);
    print_numbers("skeletons[1]", tables->skeletons[1], BMP_CODES, 4);
    puts("};");
}

int main(void) {
    static generator self;
    for (uint32_t code = 0; code < UTF8_INVALID; code++)
        describe(&self, code);
    for (size_t i = 0; i < COUNT_OF(strokes); i++)
        self.infos[strokes[i].code].unstroked = strokes[i].letter;
    for (size_t i = 0; i < COUNT_OF(self.tables.blocks); i++)
        self.tables.blocks[i] = intern_block(&self, self.infos + i * CHAR_BLOCK);
    for (skeleton_kind kind = 0; kind < SKELETON_NONE; kind++)
        for (uint32_t code = 0; code < BMP_CODES; code++)
            self.tables.skeletons[kind][code] = pack_skeleton(&self.tables, kind, code);
    print_tables(&self);
    require(fflush(stdout) == 0 && !ferror(stdout), "the output cannot be written");
    return 0;
}
