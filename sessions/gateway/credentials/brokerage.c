#include "sessions/gateway/credentials/brokerage.h"

static void serve(UNUSED struct gateway *gateway, struct listener *self, int connection)
{
	broker_serve(&CONTAINER_OF(self, struct brokerage, listener)->broker, connection);
}

static void turn_away(struct listener *self, int connection)
{
	broker_turn_away(connection, self->max_connections);
}

void brokerage_add(struct gateway *gateway, struct brokerage *brokerage)
{
	brokerage->gateway = gateway;
	brokerage->listener.serve = serve;
	brokerage->listener.turn_away = turn_away;
	gateway_add(gateway, &brokerage->listener);
}
