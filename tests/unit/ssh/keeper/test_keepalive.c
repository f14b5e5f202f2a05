#include <criterion/criterion.h>

#include "ssh/keeper/keepalive.h"

struct simulation {
	struct keepalive keepalive;
	struct keepalive_input input;
	int pings;
};

static struct simulation simulation_new(enum transport_ping_rule rule)
{
	return (struct simulation){.keepalive = keepalive_new(rule, (struct keepalive_time){0, 0})};
}

/* Steps twice a second. Returns the time until the connection is given up, or 0 if it never is. */
static double pass(struct simulation *s, int seconds, bool answering)
{
	for (int tick = 1; tick <= 2 * seconds; tick++) {
		s->input.now.elapsed += 0.5;
		s->input.now.wall += 0.5;

		const enum keepalive_action action = keepalive_step(&s->keepalive, &s->input);
		s->pings += action == KEEPALIVE_PING;
		s->input.heard = answering && action == KEEPALIVE_PING;
		if (action == KEEPALIVE_DEAD)
			return tick / 2.0;
	}
	return 0;
}

Test(pulse, gives_up_a_silent_link_under_a_command_within_30_seconds)
{
	for (enum transport_ping_rule rule = TRANSPORT_PING_ALWAYS; rule <= TRANSPORT_PING_IN_USE;
		rule++) {
		struct simulation s = simulation_new(rule);

		s.input.in_use = true;

		const double lasted = pass(&s, 100, false);
		cr_assert(lasted >= 20 && lasted <= 30, "%f", lasted);
	}
}

Test(pulse, keeps_an_unused_login_through_a_short_outage)
{
	struct simulation s = simulation_new(TRANSPORT_PING_ALWAYS);

	cr_assert_eq(pass(&s, 45, false), 0);
	cr_assert_not(keepalive_is_trusted(&s.keepalive));
	s.input.heard = true;
	cr_assert_eq(pass(&s, 600, true), 0);
	cr_assert(keepalive_is_trusted(&s.keepalive));
}

Test(pulse, makes_no_command_wait_on_a_healthy_link)
{
	struct simulation s = simulation_new(TRANSPORT_PING_ALWAYS);

	s.input.wanted = true;
	for (int i = 0; i < 100; i++) {
		cr_assert_eq(pass(&s, 1, true), 0);
		cr_assert(keepalive_is_trusted(&s.keepalive));
	}
}

Test(pulse, leaves_an_unused_master_alone)
{
	struct simulation s = simulation_new(TRANSPORT_PING_IN_USE);

	cr_assert_eq(pass(&s, 600, false), 0);
	cr_assert_eq(s.pings, 0);
}

Test(pulse, judges_in_seconds_after_a_sleep_that_only_the_wall_clock_saw)
{
	for (int answering = 0; answering < 2; answering++) {
		struct simulation s = simulation_new(TRANSPORT_PING_AFTER_SLEEP);

		s.input.now.wall += 3600;
		s.input.heard = true; /* from before the lid closed */
		s.input.wanted = true;
		cr_assert_eq(keepalive_step(&s.keepalive, &s.input), KEEPALIVE_PING);
		cr_assert_not(keepalive_is_trusted(&s.keepalive));
		s.input.heard = answering;
		cr_assert_eq(pass(&s, 60, true), answering ? 0 : TRANSPORT_DOUBT_SECONDS);
	}
}

Test(pulse, judges_in_seconds_when_a_command_finds_a_ping_unanswered)
{
	struct simulation s = simulation_new(TRANSPORT_PING_ALWAYS);

	cr_assert_eq(pass(&s, 15, false), 0);
	s.input.wanted = true;

	const double lasted = pass(&s, 60, false);
	cr_assert(lasted > 0 && lasted <= 5, "%f", lasted);
}
