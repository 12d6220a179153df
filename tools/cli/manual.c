// A step of the build: writes the manual page, or the completion script of a shell, from the table of options.
#include <stdio.h>
#include <string.h>

#include "tools/cli/option_table.h"

// Prints `text`, with each of the bytes in `from` replaced by its string in `to`.
static void print_replaced(const char *text, const char *from, const char *const *to) {
    for (; *text; text++) {
        const char *found = strchr(from, *text);
        if (found)
            fputs(to[found - from], stdout);
        else
            putchar(*text);
    }
}

static void print_roff(const char *before, const char *text, const char *after) {
    fputs(before, stdout);
    print_replaced(text, "\\-'\"", (const char *[]){"\\e", "\\-", "\\(aq", "\\(dq"});
    fputs(after, stdout);
}

static void print_manual_option(const option_text *option) {
    printf(".TP\n");
    if (option->letter)
        printf("\\fB\\-%c\\fR, ", option->letter);
    print_roff("\\fB\\-\\-", option->name, "\\fR");
    if (option->kind == OPTION_COLOR)
        print_roff("[=\\fI", option->argument, "\\fR]");
    else if (option->argument)
        print_roff(" \\fI", option->argument, "\\fR");
    print_roff("\n", option->help, "\n");
    if (option->commands == (1U << COMMAND_NONE) - 1)
        return;
    const char *before = ".br\nFor ";
    for (int command = 0; command < COMMAND_NONE; command++) {
        if (option_applies(option, command)) {
            printf("%s%s", before, command_table[command].name);
            before = ", ";
        }
    }
    printf(".\n");
}

static void print_manual(void) {
    printf(".TH KWSCAN 1 \"\" \"kwscan %s\" \"User Commands\"\n.nh\n.ad l\n", KWS_VERSION);
    print_roff(".SH NAME\nkwscan \\- ", program_summary, "\n.SH COMMANDS\n");
    for (int i = 0; i < COMMAND_NONE; i++) {
        print_roff(".TP\n\\fBkwscan ", command_table[i].name, "\\fR ");
        print_roff("", command_table[i].arguments, "\n");
        print_roff("", command_table[i].summary, ".\n");
    }
    printf(".PP\nWith no FILE, or with \\-, standard input is read. gzip and zstd are known by their first bytes.\n"
           "A row is one text to scan: a line, a CSV field or a JSON string. A record is what a file holds rows in.\n"
           "The output is the same on every device, engine and number of threads.\n.SH OPTIONS\n");
    for (size_t i = 0; i < option_count; i++) {
        if (option_table[i].kind == OPTION_HEADING)
            printf(".SS %s\n", option_table[i].help);
        else
            print_manual_option(&option_table[i]);
    }
    print_roff(".SH EXIT STATUS\n", exit_summary, "\n.SH EXAMPLES\n");
    for (int i = 0; i < COMMAND_NONE; i++)
        print_roff(".PP\n", command_table[i].example, "\n");
    printf(".SH SEE ALSO\n\\fBgrep\\fR(1)\n");
}

static void print_choices(const option_text *option) {
    print_replaced(option->argument, "|", (const char *[]){" "});
}

static bool has_choices(const option_text *option) {
    return option->argument && strchr(option->argument, '|');
}

static bool takes_path(const option_text *option) {
    return option->argument && (strcmp(option->argument, "FILE") == 0 || strcmp(option->argument, "FOLDER") == 0);
}

static void print_bash(void) {
    printf("_kwscan() {\n  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD-1]} words=\n"
           "  [[ $word == = ]] && word=\n  [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD-2]}\n"
           "  case $COMP_CWORD:$before:${COMP_WORDS[1]}:$word in\n    1:*) words='--help --version");
    for (int i = 0; i < COMMAND_NONE; i++)
        printf(" %s", command_table[i].name);
    for (size_t i = 0; i < option_count; i++) {
        if (has_choices(&option_table[i]) && option_table[i].kind != OPTION_COLOR) {
            printf("' ;;\n    *:--%s:*:*) words='", option_table[i].name);
            print_choices(&option_table[i]);
        }
    }
    for (int command = 0; command < COMMAND_NONE; command++) {
        printf("' ;;\n    *:%s:-*) words='", command_table[command].name);
        for (size_t i = 0; i < option_count; i++) {
            if (option_applies(&option_table[i], command))
                printf(" --%s", option_table[i].name);
        }
    }
    printf("' ;;\n  esac\n  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n}\n"
           "complete -o default -F _kwscan kwscan\n");
}

static void print_zsh_option(const option_text *option, const char *dashes, const char *name, const char *joint) {
    printf(" \\\n    '*%s%s%s[", dashes, name, option->argument ? joint : "");
    print_replaced(option->help, "'[]:", (const char *[]){"'\\''", "\\[", "\\]", "\\:"});
    putchar(']');
    if (has_choices(option)) {
        printf(":choice:(");
        print_choices(option);
        putchar(')');
    } else if (option->argument) {
        printf(":%s:%s", option->argument, takes_path(option) ? "_files" : " ");
    }
    putchar('\'');
}

static void print_zsh(void) {
    printf("#compdef kwscan\nif (( CURRENT == 2 )); then\n  local -a choices=(\n");
    for (int i = 0; i < COMMAND_NONE; i++)
        printf("    \"%s:%s\"\n", command_table[i].name, command_table[i].summary);
    printf("  )\n  _describe command choices\n  return\nfi\nshift words\n(( CURRENT-- ))\ncase $words[1] in\n");
    for (int command = 0; command < COMMAND_NONE; command++) {
        printf("  %s) _arguments -s '*:file:_files'", command_table[command].name);
        for (const option_text *option = option_table; option < option_table + option_count; option++) {
            if (option_applies(option, command))
                print_zsh_option(option, "--", option->name, option->kind == OPTION_COLOR ? "=-" : "=");
            if (option_applies(option, command) && option->letter)
                print_zsh_option(option, "-", (char[]){option->letter, 0}, "+");
        }
        printf(" ;;\n");
    }
    printf("esac\n");
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "man") == 0)
        print_manual();
    else if (argc == 2 && strcmp(argv[1], "bash") == 0)
        print_bash();
    else if (argc == 2 && strcmp(argv[1], "zsh") == 0)
        print_zsh();
    else
        return fputs("usage: manual man|bash|zsh\n", stderr), 2;
    return fflush(stdout) != 0;
}
