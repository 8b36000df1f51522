/* YAML as Jansson's values. */
#include <yaml.h>

#include "exec/admin/cloud_import/draft.h"
#include "exec/command.h"

/* Aliases can make a small file stand for an endless or a huge tree. */
enum { DEPTH_MAX = 64, VALUES_MAX = 1 << 18 };

struct reading {
	const char *path;
	yaml_document_t document;
	size_t values;
};

static json_t *convert(struct reading *r, int index, int depth);

static json_t *convert_scalar(const yaml_node_t *node)
{
	const char *text = (const char *)node->data.scalar.value;

	if (node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
	    (!*text || str_eq(text, "~") || str_ieq(text, "null")))
		return json_null();
	return json_string(text);
}

static json_t *convert_mapping(struct reading *r, const yaml_node_t *node,
			       int depth)
{
	json_t *object = json_object();

	for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
	     pair < node->data.mapping.pairs.top; pair++) {
		const char *key = text_of(convert(r, pair->key, depth)) ?: "";
		json_t *value = convert(r, pair->value, depth);

		if (!str_eq(key, "<<")) {
			json_object_set_new(object, key, value);
			continue;
		}
		json_object_update_missing(object, value);
		for (size_t i = 0; i < json_array_size(value); i++)
			json_object_update_missing(object,
						   json_array_get(value, i));
	}
	return object;
}

static json_t *convert(struct reading *r, int index, int depth)
{
	const yaml_node_t *node = yaml_document_get_node(&r->document, index);
	json_t *array;

	if (depth > DEPTH_MAX || ++r->values > VALUES_MAX)
		fatal("%s is over the limit of %d values, or of %d levels",
		      r->path, VALUES_MAX, DEPTH_MAX);
	if (!node)
		return json_null();
	if (node->type == YAML_SCALAR_NODE)
		return convert_scalar(node);
	if (node->type == YAML_MAPPING_NODE)
		return convert_mapping(r, node, depth + 1);
	array = json_array();
	for (const yaml_node_item_t *item = node->data.sequence.items.start;
	     item < node->data.sequence.items.top; item++)
		json_array_append_new(array, convert(r, *item, depth + 1));
	return array;
}

/* libyaml's time grows with the square of the depth, so that is checked first.
 */
static void check_depth(const char *path, const char *text)
{
	yaml_parser_t parser;
	yaml_event_t e;
	int depth = 0;

	yaml_parser_initialize(&parser);
	yaml_parser_set_input_string(&parser, (const unsigned char *)text,
				     strlen(text));
	while (yaml_parser_parse(&parser, &e) &&
	       e.type != YAML_STREAM_END_EVENT) {
		depth += (e.type == YAML_SEQUENCE_START_EVENT ||
			  e.type == YAML_MAPPING_START_EVENT) -
			 (e.type == YAML_SEQUENCE_END_EVENT ||
			  e.type == YAML_MAPPING_END_EVENT);
		if (depth > DEPTH_MAX)
			fatal("%s is over the limit of %d levels", path,
			      DEPTH_MAX);
		yaml_event_delete(&e);
	}
	yaml_parser_delete(&parser);
}

json_t *yaml_read(const char *path, const char *text)
{
	struct reading r = { path };
	yaml_parser_t parser;

	check_depth(path, text);
	yaml_parser_initialize(&parser);
	yaml_parser_set_input_string(&parser, (const unsigned char *)text,
				     strlen(text));
	if (!yaml_parser_load(&parser, &r.document))
		fatal("%s:%zu: this is not YAML: %s", path,
		      parser.problem_mark.line + 1, parser.problem);
	return convert(&r, 1, 0);
}
