// Turning one keyword into its folded form and its entry.
#pragma once

#include "automaton/buffer.h"
#include "automaton/matcher.h"

// Appends the keyword's folded form to `text`, and gives the form's flags that don't depend on its entry.
kws_status fold_keyword(const uint8_t *bytes, size_t length, uint32_t options, buffer *text, uint16_t *flags,
                        kws_error *error);

// Appends the entry for a form whose bytes are `text` to `entries`, and sets its `lead` and whether it floats.
kws_status choose_entry(const matcher_shape *shape, const uint8_t *text, keyword_form *form, buffer *entries,
                        kws_error *error);

// Whether a keyword is empty once it is folded, and so never matches.
bool folds_to_nothing(const char *keyword, size_t length, uint32_t options);

// How many bytes come before the first invalid one.
size_t valid_utf8_length(const uint8_t *bytes, size_t length);
bool is_valid_utf8(const uint8_t *bytes, size_t length);

// The options that a phrase is compiled with. An expression that is just a word has the same events as a keyword.
uint32_t phrase_options(phrase_list list, uint32_t id);
