/*
 * JSON over cJSON. Use these in place of cJSON's own parser, getters and builders, which accept
 * trailing garbage and repeated keys, ignore the case of keys, cut strings and round integers.
 */
#pragma once

#include <cJSON.h>
#include <stdint.h>
#include <time.h>

#include "base/error.h"
#include "base/strv.h"

enum { JSON_MAX_DEPTH = 64 };

/* For a `cJSON *` local that owns its tree. */
#define auto_json __attribute__((cleanup(json_free_at)))
void json_free_at(cJSON **json);

/*
 * Exactly one RFC 8259 value. Repeated keys, \u0000 and nesting past JSON_MAX_DEPTH are errors,
 * which begin with "line N: ".
 */
int json_parse(const char *text, size_t len, cJSON **out, struct error *err);

/* Getters borrow. They give NULL or false if `object` is NULL, or the key absent or mistyped. */
const cJSON *json_get(const cJSON *object, const char *key);
const cJSON *json_get_object(const cJSON *object, const char *key);
const cJSON *json_get_array(const cJSON *object, const char *key);
const char *json_get_string(const cJSON *object, const char *key);
bool json_get_bool(const cJSON *object, const char *key, bool *out);
/* Only a parsed, whole number that was small enough to be read exactly. */
bool json_get_int(const cJSON *object, const char *key, int64_t *out);
/* "a string", "a list" and so on, for messages. */
const char *json_kind(const cJSON *value);

/* The caller owns these. */
cJSON *json_object(void) __attribute__((returns_nonnull));
cJSON *json_array(void) __attribute__((returns_nonnull));

/* Builders add a member to an object or, with a NULL key, an element to an array. */
void json_add(cJSON *parent, const char *key, cJSON *owned);
cJSON *json_add_object(cJSON *parent, const char *key); /* returns the new child */
cJSON *json_add_array(cJSON *parent, const char *key);
/* NULL gives null. Invalid UTF-8 becomes U+FFFD. */
void json_add_string(cJSON *parent, const char *key, const char *text);
void json_add_strings(cJSON *parent, const char *key, const struct strv *texts);
void json_add_int(cJSON *parent, const char *key, int64_t value);
void json_add_bool(cJSON *parent, const char *key, bool value);
void json_add_null(cJSON *parent, const char *key);
/* RFC 3339, in UTC. 0 gives null. */
void json_add_time(cJSON *parent, const char *key, time_t when);

/* One line without its line feed, with all that could steer a terminal escaped. Caller frees. */
char *json_print(const cJSON *json) __attribute__((returns_nonnull));
