#include "automaton/forms.h"

#include <string.h>

#include "automaton/build.h"
#include "automaton/confirm.h"

enum {
    // An entry this long at a keyword's start is selective enough, and spares it the pass that floating takes.
    GOOD_ENTRY = 4
};

static size_t ascii_length(const uint8_t *bytes, size_t length) {
    size_t at = 0;
    while (at + 8 <= length && !(text_word(bytes, (int64_t)length, (int64_t)at) & HIGH_BITS))
        at += 8;
    while (at < length && bytes[at] < 0x80)
        at++;
    return at;
}

size_t valid_utf8_length(const uint8_t *bytes, size_t length) {
    size_t at = 0;
    while ((at += ascii_length(bytes + at, length - at)) < length) {
        uint32_t code, size = utf8_decode(bytes + at, bytes + length, &code);
        if (code >= UTF8_INVALID)
            break;
        at += size;
    }
    return at;
}

bool is_valid_utf8(const uint8_t *bytes, size_t length) {
    return valid_utf8_length(bytes, length) == length;
}

// Whether a match could overlap the next, which an expression's never do. Case is ignored, to be safe.
static bool overlaps_itself(const uint8_t *bytes, uint32_t length) {
    for (uint32_t shift = 1; shift < length; shift++) {
        uint32_t at = shift;
        while (at < length && lower_byte(bytes[at]) == lower_byte(bytes[at - shift]))
            at++;
        if (at == length)
            return true;
    }
    return false;
}

uint32_t phrase_options(phrase_list list, uint32_t id) {
    const uint8_t *bytes = string_at(list.texts, id);
    uint32_t options = list.options[id], length = string_length(list.texts, id);
    if (!(options & KWS_REGEX) || !length || length > LONGEST_ENTRY)
        return options;
    for (uint32_t at = 0; at < length; at++)
        if (strchr("\\^$.[|()*+?{", bytes[at]))
            return options;
    bool simple = options & KWS_IGNORE_CASE ? ascii_length(bytes, length) == length : is_valid_utf8(bytes, length);
    return simple && !overlaps_itself(bytes, length) ? options & ~(uint32_t)KWS_REGEX : options;
}

static const uint8_t *first_piece(const row_view *literal) {
    const uint8_t *at = literal->begin;
    while (at < literal->end && !starts_piece(literal, at))
        at++;
    return at;
}

bool folds_to_nothing(const char *keyword, size_t length, uint32_t options) {
    row_view whole = {&unicode_data, (const uint8_t *)keyword, (const uint8_t *)keyword + length, options};
    return !(options & KWS_REGEX) && first_piece(&whole) == whole.end;
}

static kws_status fold_literal(const uint8_t *bytes, size_t length, uint32_t options, buffer *text, kws_error *error) {
    if (!length)
        return KWS_OK;
    if (!(options & KWS_COLLAPSE_SPACE) && ascii_length(bytes, length) == length) {
        TRY(buffer_append(text, bytes, length, error));
        uint8_t *copy = (uint8_t *)text->data + text->size - length;
        for (size_t i = 0; i < length && ignores_ascii_case(options); i++)
            copy[i] = lower_byte(bytes[i]);
        return KWS_OK;
    }
    row_view literal = {&unicode_data, bytes, bytes + length, options};
    for (const uint8_t *at = first_piece(&literal); at < literal.end;) {
        piece source = piece_at(&literal, at);
        uint32_t codes[LONGEST_PIECE], count = fold_piece(&literal, source, codes), encoded;
        TRY(buffer_reserve(text, text->size + 4 * (size_t)count, error));
        for (uint32_t i = 0; i < count; i++)
            for (uint32_t left = utf8_pack(codes[i], &encoded); left; left--, encoded >>= 8)
                ((uint8_t *)text->data)[text->size++] = (uint8_t)encoded;
        at = source.next;
    }
    return KWS_OK;
}

// Each literal is folded alone. `literal` is scratch, for one without its escapes.
static kws_status fold_wildcards(const uint8_t *bytes, size_t length, uint32_t options, buffer *literal, buffer *text,
                                 kws_error *error) {
    for (size_t at = 0; at < length; at++) {
        if (bytes[at] == '?') {
            TRY(fold_literal(literal->data, literal->size, options, text, error));
            TRY(buffer_append(text, &(uint8_t){FORM_WILDCARD}, 1, error));
            literal->size = 0;
            continue;
        }
        at += bytes[at] == '\\' && at + 1 < length && (bytes[at + 1] == '?' || bytes[at + 1] == '\\');
        TRY(buffer_append(literal, bytes + at, 1, error));
    }
    return fold_literal(literal->data, literal->size, options, text, error);
}

static bool is_literal(const uint8_t *bytes, size_t length, const buffer *text, size_t form) {
    bool same = text->size - form == length;
    for (size_t i = 0; same && i < length; i++)
        same = lower_byte(bytes[i]) == lower_byte(((const uint8_t *)text->data)[form + i]);
    return same && is_valid_utf8(bytes, length);
}

kws_status fold_keyword(const uint8_t *bytes, size_t length, uint32_t options, buffer *text, uint16_t *flags,
                        kws_error *error) {
    if (!(options & (KWS_WILDCARD | FOLD_OPTIONS))) {
        *flags = FORM_RAW | (is_valid_utf8(bytes, length) ? 0 : FORM_BROKEN);
        return buffer_append(text, bytes, length, error);
    }
    size_t form = text->size;
    buffer literal = {};
    kws_status status = options & KWS_WILDCARD ? fold_wildcards(bytes, length, options, &literal, text, error)
                                               : fold_literal(bytes, length, options, text, error);
    buffer_free(&literal);
    *flags = is_literal(bytes, length, text, form) ? FORM_LITERAL : 0;
    return status;
}

// The skeleton of a run of valid characters in a form.
typedef struct literal_entry {
    uint32_t lead, length;
    uint8_t bytes[LONGEST_ENTRY + LONGEST_SKELETON];
} literal_entry;

// Reads a literal from `at` on, and gives where the next one starts. Wildcards and invalid bytes part them: whether
// a byte is invalid depends on where its row ends, which no engine knows.
static uint32_t read_literal(const matcher_shape *shape, const uint8_t *text, uint32_t length, uint32_t at,
                             literal_entry *entry) {
    entry->length = 0;
    for (uint32_t size, code; at < length; at += size) {
        size = utf8_decode(text + at, text + length, &code);
        if (code >= UTF8_INVALID)
            return at + 1;
        if (entry->length >= LONGEST_ENTRY)
            continue;
        if (!entry->length)
            entry->lead = at;
        uint8_t *added = entry->bytes + entry->length;
        uint32_t count = size;
        if (shape->skeleton == SKELETON_NONE)
            memcpy(added, text + at, size);
        else
            count = put_skeleton(&unicode_data, shape->skeleton, code, added);
        for (uint32_t i = 0; i < count; i++)
            if (!(shape->drops_spaces && is_ascii_space(added[i])))
                entry->bytes[entry->length++] = added[i];
    }
    return at;
}

kws_status choose_entry(const matcher_shape *shape, const uint8_t *text, keyword_form *form, buffer *entries,
                        kws_error *error) {
    if (shape->skeleton == SKELETON_NONE && (form->flags & FORM_RAW)) {
        form->flags |= FORM_CERTAIN;
        return buffer_append(entries, text, form->length, error);
    }
    if (!shape->drops_spaces && ascii_length(text, form->length) == form->length)
        return buffer_append(entries, text, MIN(form->length, LONGEST_ENTRY), error);
    literal_entry first, second, *best = &first, *next = &second;
    uint32_t at = read_literal(shape, text, form->length, 0, best);
    while (at < form->length && (best->length < GOOD_ENTRY || best->lead)) {
        at = read_literal(shape, text, form->length, at, next);
        if (next->length > best->length) {
            literal_entry *spare = best;
            best = next;
            next = spare;
        }
    }
    form->lead = best->length ? best->lead : 0;
    if (form->length && (form->lead || !best->length))
        form->flags |= FORM_FLOATING;
    return buffer_append(entries, best->bytes, MIN(best->length, LONGEST_ENTRY), error);
}
