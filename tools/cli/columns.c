#include "tools/cli/columns.h"

#include <stdio.h>
#include <string.h>

#include "tools/cli/keywords.h"

static table_format format_of(const options *given) {
    table_format format = choice_of(given->to);
    if (!given->to && given->out)
        table_format_of(given->out, &format);
    return format;
}

column_type keyword_type(const options *given, const kws_dictionary *dictionary) {
    return format_of(given) == TABLE_AS_ARROW && !keywords_are_utf8(dictionary) ? COLUMN_BINARY : COLUMN_TEXT;
}

// False if it was taken already.
static bool take(column_choice *self, const table_column *offered, int source) {
    for (int i = 0; i < self->layout.count; i++) {
        if (self->sources[i] == source)
            return false;
    }
    self->sources[self->layout.count] = source;
    self->layout.columns[self->layout.count++] = offered[source];
    return true;
}

static kws_status take_named(column_choice *self, const table_column *offered, int count, const char *name, int length,
                             kws_error *error) {
    char names[MAX_COLUMNS * GLUE_ROOM] = "";
    for (int i = 0, size = 0; i < count; i++) {
        if (!offered[i].name)
            continue;
        if (strncasecmp(offered[i].name, name, length) == 0 && !offered[i].name[length])
            return take(self, offered, i)
                       ? KWS_OK
                       : FAIL(error, KWS_ERROR_ARGUMENT, "--select names '%.*s' twice", length, name);
        size += snprintf(names + size, sizeof names - size, "%s%s", size ? "," : "", offered[i].name);
    }
    return FAIL(error, KWS_ERROR_ARGUMENT, "--select: there is no column '%.*s'; there are %s", length, name, names);
}

kws_status choose_columns(column_choice *self, const options *given, const table_column *offered, int count,
                          int first_added, kws_error *error) {
    *self = (column_choice){.layout.format = format_of(given)};
    for (const char *name = given->select; name;) {
        name += strspn(name, " ");
        int length = strcspn(name, ", ");
        TRY(take_named(self, offered, count, name, length, error));
        name += length + strspn(name + length, " ");
        name = *name ? name + (*name == ',') : nullptr;
    }
    for (int i = given->select ? first_added : 0; i < count; i++) {
        if (offered[i].name)
            take(self, offered, i);
    }
    return KWS_OK;
}
