#include "tests/support/naive_text.h"

#include <string.h>
#include <utf8proc.h>

typedef struct codes {
    int32_t at[64];
    int count;
} codes;

static bool within(int32_t code, int32_t first, int32_t last) {
    return code >= first && code <= last;
}

static utf8proc_category_t category(int32_t code) {
    return code < 0 ? UTF8PROC_CATEGORY_CN : utf8proc_category(code);
}

static bool is_ignorable(int32_t code) {
    return code > 0 && utf8proc_get_property(code)->ignorable;
}

static bool is_mark(int32_t code) {
    return (category(code) == UTF8PROC_CATEGORY_MN || category(code) == UTF8PROC_CATEGORY_MC) && !is_ignorable(code);
}

static bool is_space(int32_t code) {
    return within(code, '\t', '\r') || code == 0x85 || (code > 0 && utf8proc_category_string(code)[0] == 'Z');
}

static bool is_spaced_word(int32_t code) {
    bool unspaced = within(code, 0xe00, 0xeff) || within(code, 0x1000, 0x109f) || within(code, 0x1780, 0x17ff) ||
                    within(code, 0x3005, 0x3007) || within(code, 0x3040, 0x30ff) || within(code, 0x31f0, 0x31ff) ||
                    within(code, 0x3400, 0x4dbf) || within(code, 0x4e00, 0x9fff) || within(code, 0xf900, 0xfaff) ||
                    within(code, 0xff66, 0xff9f) || within(code, 0x20000, 0x3ffff);
    return code > 0 && !unspaced &&
           (utf8proc_category_string(code)[0] == 'L' || category(code) == UTF8PROC_CATEGORY_ND ||
            category(code) == UTF8PROC_CATEGORY_PC || is_mark(code));
}

static bool has_optional_accents(int32_t code) {
    return within(code, 'A', 'Z') || within(code, 'a', 'z') || within(code, 0xc0, 0x2af) ||
           within(code, 0x370, 0x3ff) || within(code, 0x1e00, 0x1fff) || within(code, 0x590, 0x6ff) || code == 0x415 ||
           code == 0x435;
}

static int32_t without_stroke(int32_t code) {
    static const int32_t pairs[][2] = {{U'ø', 'o'}, {U'Ø', 'O'}, {U'ł', 'l'}, {U'Ł', 'L'}, {U'đ', 'd'},
                                       {U'Đ', 'D'}, {U'ħ', 'h'}, {U'Ħ', 'H'}, {U'ı', 'i'}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (pairs[i][0] == code)
            return pairs[i][1];
    return code;
}

static codes mapped(codes text, utf8proc_option_t options) {
    uint8_t bytes[4 * COUNT_OF(text.at)];
    utf8proc_ssize_t size = 0;
    for (int i = 0; i < text.count; i++)
        size += utf8proc_encode_char(text.at[i], bytes + size);
    text.count = (int)utf8proc_decompose(bytes, size, text.at, COUNT_OF(text.at), options);
    return text;
}

static codes decompose(int32_t code, uint32_t options) {
    codes text = {{code}, 1};
    if (code < 0)
        return text;
    for (int round = 0; round < 3 && (options & KWS_NORMALIZE); round++)
        text = mapped(mapped(text, UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT), UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
    return mapped(text, UTF8PROC_DECOMPOSE);
}

static int32_t simple_fold(int32_t code) {
    if (code < 0 || code == U'İ')
        return code;
    codes full = mapped((codes){{code}, 1}, UTF8PROC_CASEFOLD);
    return full.count == 1 ? full.at[0] : utf8proc_tolower(code);
}

static bool is_visible(int32_t code, uint32_t options) {
    return !(options & KWS_NORMALIZE) || !is_ignorable(code);
}

static bool joins(int32_t before, int32_t code, uint32_t options) {
    if (is_space(before))
        return (options & KWS_COLLAPSE_SPACE) && is_space(code);
    if (!(options & (KWS_NORMALIZE | KWS_STRIP_ACCENTS)))
        return false;
    codes left = decompose(before, options);
    int32_t last = left.at[left.count - 1], first = decompose(code, options).at[0];
    return is_mark(code) || is_mark(first) || (within(last, 0x1100, 0x1112) && within(first, 0x1161, 0x1175)) ||
           (within(last, 0x1161, 0x1175) && within(first, 0x11a8, 0x11c2));
}

static int combining_class(int32_t code) {
    return code < 0 ? 0 : utf8proc_get_property(code)->combining_class;
}

static codes decompose_piece(const int32_t *piece, int64_t count, uint32_t options) {
    bool strip = options & KWS_STRIP_ACCENTS;
    codes kept = {};
    int32_t base = NAIVE_NONE;
    for (int64_t i = 0; i < count; i++) {
        codes parts = decompose(piece[i], options);
        for (int j = 0; j < parts.count && kept.count < 32; j++) {
            base = is_mark(parts.at[j]) ? base : parts.at[j];
            if (!(strip && category(parts.at[j]) == UTF8PROC_CATEGORY_MN && has_optional_accents(base)))
                kept.at[kept.count++] = strip ? without_stroke(parts.at[j]) : parts.at[j];
        }
    }
    for (int pass = 1; pass < kept.count; pass++) {
        for (int i = 1; i < kept.count; i++) {
            int32_t code = kept.at[i];
            if (combining_class(code) && combining_class(kept.at[i - 1]) > combining_class(code)) {
                kept.at[i] = kept.at[i - 1];
                kept.at[i - 1] = code;
            }
        }
    }
    return kept;
}

static void fold_pieces(naive_text *self) {
    naive_piece *pieces = self->pieces.data;
    for (int64_t i = 0; i < ITEM_COUNT(&self->pieces, naive_piece); i++) {
        const int32_t *piece = (const int32_t *)self->codes.data + pieces[i].first;
        codes folded = {{piece[0]}, 1};
        if ((self->options & KWS_COLLAPSE_SPACE) && is_space(piece[0]))
            folded.at[0] = ' ';
        else if (self->options & (KWS_NORMALIZE | KWS_STRIP_ACCENTS))
            folded = decompose_piece(piece, pieces[i].last - pieces[i].first, self->options);
        for (int j = 0; j < folded.count; j++)
            APPEND_ITEM(&self->folded, int32_t,
                        self->options &KWS_IGNORE_CASE ? simple_fold(folded.at[j]) : folded.at[j]);
        pieces[i].fold_end = ITEM_COUNT(&self->folded, int32_t);
    }
}

naive_text naive_read(const void *bytes, int64_t size, uint32_t options) {
    naive_text self = {.options = options};
    int32_t before = NAIVE_NONE, code = 0;
    for (int64_t at = 0, index = 0; at < size; index++) {
        int64_t length = utf8proc_iterate((const uint8_t *)bytes + at, size - at, &code);
        code = length < 0 ? -((const uint8_t *)bytes)[at] : code;
        APPEND_ITEM(&self.codes, int32_t, code);
        APPEND_ITEM(&self.offsets, int64_t, at);
        at += MAX(length, 1);
        bool visible = is_visible(code, options);
        if (self.pieces.size && (visible ? joins(before, code, options) : category(code) == UTF8PROC_CATEGORY_MN))
            ((naive_piece *)self.pieces.data)[ITEM_COUNT(&self.pieces, naive_piece) - 1].last = index + 1;
        else if (visible)
            APPEND_ITEM(&self.pieces, naive_piece, index, index + 1, 0);
        before = visible ? code : before;
    }
    APPEND_ITEM(&self.offsets, int64_t, size);
    fold_pieces(&self);
    return self;
}

void naive_text_free(naive_text *self) {
    buffer_free(&self->codes);
    buffer_free(&self->offsets);
    buffer_free(&self->pieces);
    buffer_free(&self->folded);
}

// The first three visible characters from `index` on, going in one direction.
static codes nearest(const naive_text *self, int64_t index, int direction) {
    codes found = {{NAIVE_NONE, NAIVE_NONE, NAIVE_NONE}, 0};
    const int32_t *all = self->codes.data;
    for (; index >= 0 && index < ITEM_COUNT(&self->codes, int32_t) && found.count < 3; index += direction)
        if (is_visible(all[index], self->options))
            found.at[found.count++] = all[index];
    return found;
}

static bool continues_domain(int32_t code) {
    return code == '-' || (code < 0x80 && is_spaced_word(code));
}

static bool follows_url_escape(codes before) {
    static const char *const escapes[] = {"%20", "%2E", "%2e", "%2F", "%2f", "%3D", "%3d", "%40"};
    for (size_t i = 0; i < COUNT_OF(escapes); i++)
        if (before.at[2] == escapes[i][0] && before.at[1] == escapes[i][1] && before.at[0] == escapes[i][2])
            return true;
    return false;
}

bool naive_is_bounded(const naive_text *self, int64_t first, int64_t last, uint32_t options) {
    codes before = nearest(self, first - 1, -1), after = nearest(self, last, 1);
    bool starts = !is_spaced_word(before.at[0]) || !is_spaced_word(nearest(self, first, 1).at[0]);
    bool ends = !is_spaced_word(after.at[0]) || !is_spaced_word(nearest(self, last - 1, -1).at[0]);
    if (options & KWS_BOUNDARY_WORD)
        return starts && ends && !is_mark(after.at[0]);
    if (options & KWS_BOUNDARY_WORD_START)
        return starts;
    if (options & KWS_BOUNDARY_ROW)
        return !before.count && !after.count;
    bool in_label = (is_spaced_word(before.at[0]) || before.at[0] == '-') && !follows_url_escape(before);
    return !(options & KWS_BOUNDARY_DOMAIN) || (!in_label && !continues_domain(after.at[after.at[0] == '.']));
}
