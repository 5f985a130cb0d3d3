#include "tests/unit/unit.h"

#include <string.h>

#include "base/path.h"
#include "base/str.h"
#include "sandbox/plan.h"
#include "sessions/config/pattern.h"

struct fixture {
	struct sandbox_policy policy;
	struct host_facts facts;
	struct plan plan;
};

static void add_system(struct fixture *f, const char *path, const char *link)
{
	*VEC_PUSH(&f->facts.system) = (struct host_entry){ str_dup(path), str_dup(link) };
}

static int set_up(void **state)
{
	struct fixture *f = mem_alloc(sizeof(*f));

	f->facts = (struct host_facts){ .uid = 1000, .gid = 100, .user = str_dup("ada") };
	add_system(f, "/usr", NULL);
	add_system(f, "/opt", NULL);
	add_system(f, "/bin", "usr/bin");
	add_system(f, "/etc/passwd", NULL);
	add_system(f, "/etc/profile", NULL);
	*state = f;
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *f = *state;

	sandbox_policy_free(&f->policy);
	host_facts_free(&f->facts);
	plan_free(&f->plan);
	free(f);
	return 0;
}

static void build(struct fixture *f)
{
	plan_free(&f->plan);
	assert_int_equal(plan_build(&f->policy, &f->facts, &f->plan, NULL), 0);
}

/* The step that decides what is at `path`: the last one at or above it. */
static const struct plan_step *step_over(const struct fixture *f, const char *path)
{
	const struct plan_step *found = NULL;

	VEC_EACH(step, &f->plan)
		if (path_within(path, step->target))
			found = step;
	return found;
}

static const struct plan_step *expect(const struct fixture *f, const char *path,
				      enum plan_kind kind, enum sandbox_access access)
{
	const struct plan_step *step = step_over(f, path);

	assert_non_null(step);
	assert_int_equal(step->kind, kind);
	assert_int_equal(step->access, access);
	return step;
}

static void the_system_is_read_only_and_the_rest_absent(void **state)
{
	struct fixture *f = *state;

	build(f);
	expect(f, "/usr/bin/git", PLAN_BIND, SANDBOX_READ);
	expect(f, "/dev/null", PLAN_DEVICE, SANDBOX_READ);
	assert_string_equal(expect(f, "/bin", PLAN_LINK, SANDBOX_READ)->source, "usr/bin");
	assert_null(step_over(f, "/home/ada"));
	assert_null(step_over(f, "/run/docker.sock"));
	VEC_EACH(step, &f->plan)
		assert_false(step->kind == PLAN_BIND && step->access == SANDBOX_WRITE);
}

static bool overlays_etc(struct fixture *f)
{
	build(f);
	const struct plan_step *step = step_over(f, "/etc/new");
	return step && step->kind == PLAN_OVERLAY;
}

static void etc_is_overlaid_only_if_nothing_is_left_out(void **state)
{
	struct fixture *f = *state;

	add_system(f, "/etc/ssh", NULL);
	assert_false(overlays_etc(f));
	f->facts.etc_whole = true;
	sandbox_policy_rule(&f->policy, "/etc/ssh/key", SANDBOX_DENIED, false, "test");
	assert_true(overlays_etc(f));
	expect(f, "/etc/ssh/key", PLAN_MASK, SANDBOX_READ);
	expect(f, "/etc/ssh/other", PLAN_BIND, SANDBOX_READ);
	sandbox_policy_rule(&f->policy, "/etc/ssh", SANDBOX_DENIED, true, "test");
	assert_false(overlays_etc(f));
	assert_null(step_over(f, "/etc/ssh/other"));
}

static void a_deeper_grant_wins_in_any_order(void **state)
{
	struct fixture *f = *state;

	sandbox_policy_grant(&f->policy, "/aside/.git", "/s/tree/.git", SANDBOX_READ);
	sandbox_policy_grant(&f->policy, "/aside", "/s/tree", SANDBOX_WRITE);
	build(f);
	assert_false(expect(f, "/s/tree/.git", PLAN_BIND, SANDBOX_READ)->optional);
	assert_string_equal(expect(f, "/s/tree/a", PLAN_BIND, SANDBOX_WRITE)->source, "/aside");
	assert_null(step_over(f, "/s/other"));
}

static void a_hidden_folder_is_covered_only_where_it_would_show(void **state)
{
	struct fixture *f = *state;

	strv_add_all(&f->facts.hidden, ARGV("/opt/store", "/optional", "/home/ada"));
	sandbox_policy_grant(&f->policy, "/opt/store/1", "/opt/store/1", SANDBOX_WRITE);
	build(f);
	expect(f, "/opt/store/2", PLAN_EMPTY, SANDBOX_READ);
	expect(f, "/opt/store/1/file", PLAN_BIND, SANDBOX_WRITE);
	expect(f, "/opt/tool", PLAN_BIND, SANDBOX_READ);
	assert_null(step_over(f, "/optional"));
	assert_null(step_over(f, "/home/ada"));
}

static void the_way_to_a_grant_below_tmp_is_read_only(void **state)
{
	struct fixture *f = *state;

	f->policy.tmp = str_dup("/tmp/store/1/tmp");
	sandbox_policy_grant(&f->policy, "/tmp/store/1/tree", "/tmp/store/1/tree", SANDBOX_WRITE);
	build(f);
	assert_string_equal(expect(f, "/tmp/x", PLAN_BIND, SANDBOX_WRITE)->source, f->policy.tmp);
	expect(f, "/tmp/store/1/x", PLAN_EMPTY, SANDBOX_READ);
	expect(f, "/tmp/store/1/tree/x", PLAN_BIND, SANDBOX_WRITE);
}

static void passwd_names_the_private_home(void **state)
{
	struct fixture *f = *state;

	f->policy.home = str_dup("/s/home");
	f->facts.full_name = str_dup("two\nlines");
	build(f);
	assert_true(str_starts(expect(f, "/etc/passwd", PLAN_FILE, SANDBOX_READ)->source,
			       "ada:x:1000:100::/s/home:/bin/sh\n"));
}

static void the_profile_ends_by_restoring_path_as_text(void **state)
{
	struct fixture *f = *state;

	f->facts.profile = str_dup("PATH=/bin");
	f->policy.path = str_dup("/a b:$(x)");
	build(f);
	assert_string_equal(expect(f, "/etc/profile", PLAN_FILE, SANDBOX_READ)->source,
			    "PATH=/bin\nPATH='/a b:$(x)'\nexport PATH\n");
}

static void root_may_write_only_its_processes_part_of_proc(void **state)
{
	struct fixture *f = *state;

	f->facts.uid = 0;
	build(f);
	/* Without a listing of /proc, nothing in it is known to be safe. */
	expect(f, "/proc/sys/kernel", PLAN_PROC, SANDBOX_READ);
	strv_add(&f->facts.proc_public, "/proc/sys");
	strv_add(&f->facts.proc_private, "/proc/sysrq-trigger");
	build(f);
	expect(f, "/proc/sys/kernel", PLAN_PROTECT, SANDBOX_READ);
	expect(f, "/proc/sysrq-trigger", PLAN_MASK, SANDBOX_READ);
	expect(f, "/proc/2/mem", PLAN_PROC, SANDBOX_WRITE);
	expect(f, "/sys/kernel", PLAN_SYS, SANDBOX_READ);
}

static void a_path_that_is_not_plain_is_refused(void **state)
{
	struct fixture *f = *state;

	for (const char *const *path = ARGV("", "/", "a", "/a/", "/a//b", "/a/..", "/./a"); *path;
	     path++) {
		auto_error err = { 0 };

		sandbox_policy_free(&f->policy);
		sandbox_policy_grant(&f->policy, "/source", *path, SANDBOX_READ);
		assert_int_equal(plan_build(&f->policy, &f->facts, &f->plan, &err), -1);
		assert_non_null(strstr(err.message, "not a plain absolute path"));
	}
}

static void rule(struct fixture *f, const char *path, enum sandbox_effect effect)
{
	sandbox_policy_rule(&f->policy, path, effect, !str_ends(path, "file"), "a test");
}

static void the_stricter_rule_wins_at_any_depth(void **state)
{
	struct fixture *f = *state;

	rule(f, "/w/ro/rw", SANDBOX_READWRITE);
	rule(f, "/w/no/rw", SANDBOX_READWRITE);
	rule(f, "/w/ro", SANDBOX_READONLY);
	rule(f, "/w/no", SANDBOX_DENIED);
	rule(f, "/w/tool", SANDBOX_TOOL);
	rule(f, "/w/git", SANDBOX_PROTECTED);
	rule(f, "/w/git/hooks", SANDBOX_READWRITE);
	rule(f, "/w", SANDBOX_READWRITE);
	build(f);
	expect(f, "/w/ro/rw/x", PLAN_BIND, SANDBOX_READ);
	expect(f, "/w/no/rw/x", PLAN_COVER, SANDBOX_READ);
	expect(f, "/w/git/x", PLAN_PROTECT, SANDBOX_READ);
	expect(f, "/w/git/hooks/x", PLAN_BIND, SANDBOX_READ);
	expect(f, "/w/tool/x", PLAN_BIND, SANDBOX_WRITE);
}

static void restricting_what_is_absent_shows_nothing(void **state)
{
	struct fixture *f = *state;

	rule(f, "/a", SANDBOX_DENIED);
	rule(f, "/b", SANDBOX_PROTECTED);
	rule(f, "/c", SANDBOX_FIXED);
	rule(f, "/opt/file", SANDBOX_DENIED);
	build(f);
	assert_true(!step_over(f, "/a") && !step_over(f, "/b") && !step_over(f, "/c"));
	expect(f, "/opt/file", PLAN_MASK, SANDBOX_READ);
}

static void a_rule_above_the_tree_spares_it_and_one_inside_pins_its_way(void **state)
{
	struct fixture *f = *state;

	sandbox_policy_grant(&f->policy, "/h/s/tree", "/h/s/tree", SANDBOX_WRITE);
	rule(f, "/h", SANDBOX_READONLY);
	rule(f, "/h/s", SANDBOX_DENIED);
	rule(f, "/h/s/tree/a/b/file", SANDBOX_DENIED);
	rule(f, "/h/s/tree/vendor", SANDBOX_READONLY);
	build(f);
	expect(f, "/h/s/other", PLAN_COVER, SANDBOX_READ);
	expect(f, "/h/s/tree/x", PLAN_BIND, SANDBOX_WRITE);
	expect(f, "/h/s/tree/vendor/x", PLAN_PROTECT, SANDBOX_READ);
	expect(f, "/h/s/tree/a/b/file", PLAN_MASK, SANDBOX_READ);
	assert_string_equal(expect(f, "/h/s/tree/a/x", PLAN_PIN, SANDBOX_WRITE)->target,
			    "/h/s/tree/a");
	assert_string_equal(expect(f, "/h/s/tree/a/b/x", PLAN_PIN, SANDBOX_WRITE)->target,
			    "/h/s/tree/a/b");
}

static void globs_match_by_level(void **state)
{
	static const struct {
		const char *text, *base, *path;
		enum pattern_match match;
	} cases[] = {
		{ "~", "/home/ada", "", PATTERN_YES },
		{ "./a//b/", "/t[1]/a/b", "", PATTERN_YES },
		{ "${workspaceFolder}/**/*.pem", "/t[1]", ".a.pem", PATTERN_YES },
		{ "**/*.pem", "/t[1]", "a/b/c.pem", PATTERN_YES },
		{ "**/*.pem", "/t[1]", "a/b", PATTERN_BELOW },
		{ "*.pem", "/t[1]", "a", PATTERN_NO },
		{ "/a/**", "/a", "", PATTERN_YES },
		{ "${userHome}/*/b", "/home/ada", "a", PATTERN_BELOW },
		{ "app/[id]", "/t[1]/app", "[id]", PATTERN_YES },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		AUTO(pattern) pattern = { 0 };

		assert_int_equal(pattern_parse(cases[i].text, "/home/ada", "/t[1]", &pattern, NULL),
				 0);
		assert_string_equal(pattern.base, cases[i].base);
		assert_int_equal(pattern_match(&pattern, cases[i].path), cases[i].match);
	}
	for (const char *const *text = ARGV("", "~bob/x", "$HOME/x", "a/${x}", "*/../a", "{a,b}");
	     *text; text++) {
		AUTO(pattern) pattern = { 0 };

		assert_int_equal(pattern_parse(*text, "/home/ada", "/t", &pattern, NULL), -1);
	}
}

#define PLAN_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		PLAN_TEST(the_system_is_read_only_and_the_rest_absent),
		PLAN_TEST(etc_is_overlaid_only_if_nothing_is_left_out),
		PLAN_TEST(a_deeper_grant_wins_in_any_order),
		PLAN_TEST(a_hidden_folder_is_covered_only_where_it_would_show),
		PLAN_TEST(the_way_to_a_grant_below_tmp_is_read_only),
		PLAN_TEST(passwd_names_the_private_home),
		PLAN_TEST(the_profile_ends_by_restoring_path_as_text),
		PLAN_TEST(root_may_write_only_its_processes_part_of_proc),
		PLAN_TEST(a_path_that_is_not_plain_is_refused),
		PLAN_TEST(the_stricter_rule_wins_at_any_depth),
		PLAN_TEST(restricting_what_is_absent_shows_nothing),
		PLAN_TEST(a_rule_above_the_tree_spares_it_and_one_inside_pins_its_way),
		cmocka_unit_test(globs_match_by_level),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
