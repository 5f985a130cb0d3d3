#include "cmd/cli/fetch_report.h"

#include "cmd/ui/output.h"

enum { SHORT_OID = 12 };

int fetch_check_choice(const struct args *args, struct error *err)
{
	bool all = args_has(args, "all");

	if (all != (args->operands.len > 0))
		return 0;
	return err_usage(err, "name the sessions to fetch, or give --all%s",
			 all ? ", not both" : "");
}

bool fetch_covers(const struct session *session)
{
	return session->row.state == STATE_READY && !session->space.direct;
}

cJSON *fetch_report(cJSON *array, const char *name, const struct refs *refs)
{
	if (!array) {
		VEC_EACH(ref, refs)
			output_line("%.*s %s", SHORT_OID, ref->oid.hex, ref->name);
		return NULL;
	}
	cJSON *object = json_add_object(array, NULL);
	json_add_string(object, "name", name);
	cJSON *list = json_add_array(object, "refs");
	VEC_EACH(ref, refs) {
		cJSON *entry = json_add_object(list, NULL);

		json_add_string(entry, "ref", ref->name);
		json_add_string(entry, "oid", ref->oid.hex);
	}
	return object;
}
