#include "sessions/config/edit.h"

#include <string.h>

#include "base/encoding.h"
#include "base/json_parse.h"
#include "base/str.h"

struct editor {
	struct buf text; /* without its byte-order mark, as the document's offsets count */
	struct json_document document;
	bool marked;
	const char *line_end;
};

static void editor_free(struct editor *editor)
{
	buf_free(&editor->text);
	json_document_free(&editor->document);
}

static int reparse(struct editor *editor, struct error *err)
{
	json_document_free(&editor->document);
	return json_parse_relaxed(editor->text.data, editor->text.len, &editor->document, err);
}

static int editor_open(struct editor *editor, struct buf *original, struct error *err)
{
	struct buf *text = &editor->text;

	editor->marked = str_starts(buf_str(original), UTF8_MARK);
	if (encoding_to_utf8(original->data, original->len, text, err) < 0 ||
	    reparse(editor, err) < 0)
		return -1;
	editor->line_end = strstr(buf_str(text), "\r\n") ? "\r\n" : "\n";
	if (editor->document.root && !cJSON_IsObject(editor->document.root))
		return err_set(err, "the settings must be an object in braces, not %s",
			       json_kind(editor->document.root));
	if (editor->document.root)
		return 0;
	if (text->len && !str_ends(text->data, "\n"))
		buf_add_str(text, editor->line_end);
	buf_format(text, "{}%s", editor->line_end);
	return reparse(editor, err);
}

static void editor_close(struct editor *editor, struct buf *out)
{
	buf_truncate(out, 0);
	buf_format(out, "%s%s", editor->marked ? UTF8_MARK : "", buf_str(&editor->text));
}

static void splice(struct editor *editor, size_t start, size_t end, const char *with)
{
	auto_free char *rest = str_dup(buf_str(&editor->text) + end);

	buf_truncate(&editor->text, start);
	buf_format(&editor->text, "%s%s", with, rest);
}

static char *indent_at(const char *text, size_t offset)
{
	while (offset && text[offset - 1] != '\n' && text[offset - 1] != '\r')
		offset--;
	return str_ndup(text + offset, strspn(text + offset, " \t"));
}

/* It goes after any comment on the last entry, so that the comment stays with its subject. */
static void append(struct editor *editor, const cJSON *container, const char *entry)
{
	const struct json_place *place = json_place_of(&editor->document, container);
	const struct json_place *last =
		container->child ? json_place_of(&editor->document, container->child->prev) : NULL;
	const char *text = buf_str(&editor->text);
	bool one_line = place->start + strcspn(text + place->start, "\r\n") >= place->end;
	auto_free char *indent = indent_at(text, last ? last->start : place->start);
	auto_buf added = { 0 };
	size_t at = place->end - 1;

	while (strchr(" \t\r\n", text[at - 1]))
		at--;
	if (one_line && (last || cJSON_IsArray(container)))
		buf_add_str(&added, last ? " " : "");
	else
		buf_format(&added, "%s%s%s", editor->line_end, indent, last ? "" : "  ");
	buf_format(&added, "%s%s", entry, place->trailing_comma ? "," : "");
	if (one_line && !last && cJSON_IsObject(container))
		buf_format(&added, "%s%s", editor->line_end, indent);
	splice(editor, at, at, added.data);
	if (last && !place->trailing_comma)
		splice(editor, last->end, last->end, ",");
}

/* Where a key is, or else the innermost group that it belongs in and its name there. */
struct spot {
	const cJSON *value;
	const cJSON *group;
	const char *name;
};

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than the key has dots */
static void find(const cJSON *group, const char *name, struct spot *spot)
{
	if (!spot->group || strlen(name) < strlen(spot->name)) {
		spot->group = group;
		spot->name = name;
	}
	for (const cJSON *member = group->child; member; member = member->next) {
		const char *rest = str_after(name, member->string);

		if (rest && !*rest)
			spot->value = member;
		else if (rest && *rest == '.' && cJSON_IsObject(member))
			find(member, rest + 1, spot);
	}
}

static void put(struct editor *editor, const struct spot *spot, const cJSON *value)
{
	auto_free char *printed = json_print(value);

	if (spot->value) {
		const struct json_place *place = json_place_of(&editor->document, spot->value);

		splice(editor, place->start, place->end, printed);
		return;
	}
	auto_free char *member = str_format("\"%s\": %s", spot->name, printed);
	append(editor, spot->group, member);
}

int config_edit_set(struct buf *text, const char *key, const cJSON *value, struct error *err)
{
	AUTO(editor) editor = { 0 };
	struct spot spot = { 0 };

	if (editor_open(&editor, text, err) < 0)
		return -1;
	find(editor.document.root, key, &spot);
	put(&editor, &spot, value);
	editor_close(&editor, text);
	return 0;
}

static bool holds(const cJSON *list, const cJSON *wanted)
{
	for (const cJSON *item = list->child; item; item = item->next)
		if (str_eq(cJSON_GetStringValue(item), cJSON_GetStringValue(wanted)))
			return true;
	return false;
}

int config_edit_extend(struct buf *text, const char *key, const cJSON *list, struct error *err)
{
	AUTO(editor) editor = { 0 };

	if (editor_open(&editor, text, err) < 0)
		return -1;
	for (const cJSON *item = list->child; item; item = item->next) {
		auto_free char *printed = json_print(item);
		struct spot spot = { 0 };

		find(editor.document.root, key, &spot);
		if (!spot.value)
			put(&editor, &spot, list);
		else if (!cJSON_IsArray(spot.value))
			return err_set(err, "line %u: %s: must be a list in brackets",
				       json_line(&editor.document, spot.value), key);
		else if (!holds(spot.value, item))
			append(&editor, spot.value, printed);
		if (reparse(&editor, err) < 0)
			return -1;
	}
	editor_close(&editor, text);
	return 0;
}
