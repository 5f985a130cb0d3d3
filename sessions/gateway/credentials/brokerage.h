/* A listener whose connections go to a credential broker. */
#pragma once

#include "sandbox/net/broker.h"
#include "sessions/gateway/gateway.h"

/* Embed it in a struct of your own, and find that again with CONTAINER_OF. */
struct brokerage {
	struct listener listener;
	struct broker broker;
	const struct gateway *gateway;
};

/* As gateway_add, with the broker's `route` set, and the listener's socket, limit and `release`. */
void brokerage_add(struct gateway *gateway, struct brokerage *brokerage);
