// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the heavy hitters in fixed space (the Space-Saving algorithm). When the
 * slots are full, a newcomer takes that of the least, and inherits its standing
 * but not its amount. Whoever has more than an eighth of the total keeps a slot.
 *
 * For example, of 2,000 clients one has half of the lost time. The others keep
 * pushing each other out of seven slots, and it stays in the eighth.
 */
#include "analysis/findings/family.h"

#define NAMES_PER_KEY		3
#define NAMED_PROCESS_SHARE	0.1
#define NAMED_SHARE		0.5

static const enum group_by keys[BLAME_KEYS] = {
	BY_PROCESS, BY_JOB, BY_USER, BY_MOUNT, BY_EXPORT, BY_CLIENT, BY_FILE, BY_PID,
};

static unsigned int key_index(enum group_by by)
{
	unsigned int index = 0;

	while (keys[index] != by)
		index++;
	return index;
}

static void add_share(struct blame_share *slots, struct who who, double amount)
{
	struct blame_share *slot = slots, *least = slots, added;

	if (!who_known(who))
		return;
	for (; slot < slots + BLAME_SLOTS && !who_equal(slot->who, who); slot++)
		if (slot->amount + slot->inherited < least->amount + least->inherited)
			least = slot;
	if (slot < slots + BLAME_SLOTS) {
		added = (struct blame_share){ who, slot->amount + amount, slot->inherited };
	} else {
		slot = least;
		added = (struct blame_share){ who, amount, slot->amount + slot->inherited };
	}
	for (; slot > slots && slot[-1].amount < added.amount; slot--)
		*slot = slot[-1];
	for (; slot < slots + BLAME_SLOTS - 1 && slot[1].amount > added.amount; slot++)
		*slot = slot[1];
	*slot = added;
}

void blame_add(struct blame *blame, const struct request *request, double amount)
{
	if (amount <= 0)
		return;
	blame->total += amount;
	for (unsigned int key = 0; key < BLAME_KEYS; key++)
		add_share(blame->shares[key], who_of(request, keys[key]), amount);
}

void blame_merge(struct blame *into, const struct blame *from)
{
	into->total += from->total;
	for (unsigned int key = 0; key < BLAME_KEYS; key++)
		for (unsigned int slot = 0; slot < BLAME_SLOTS; slot++)
			add_share(into->shares[key], from->shares[key][slot].who,
				  from->shares[key][slot].amount);
}

const struct blame_share *blame_rank(const struct blame *blame, enum group_by by, unsigned int rank)
{
	const struct blame_share *slots = blame->shares[key_index(by)];

	return rank < BLAME_SLOTS && who_known(slots[rank].who) ? &slots[rank] : NULL;
}

double blame_share(const struct blame *blame, enum group_by by, struct who who)
{
	const struct blame_share *slot;

	for (unsigned int rank = 0; (slot = blame_rank(blame, by, rank)); rank++)
		if (who_equal(slot->who, who))
			return slot->amount / blame->total;
	return 0;
}

void finding_name_by(struct finding *finding, const struct diagnosis *diagnosis,
		     const struct blame *blame, enum role role, enum group_by by,
		     double least_share)
{
	const struct blame_share *slot;

	for (unsigned int rank = 0; rank < NAMES_PER_KEY && finding->who_count < FINDING_WHO_MAX &&
				    (slot = blame_rank(blame, by, rank)); rank++) {
		struct who_name name = who_name(diagnosis->session, slot->who, by);
		double share = slot->amount / blame->total;

		if (share >= least_share && *name.text)
			finding->who[finding->who_count++] =
				(struct finding_who){ role, by, xstrdup(name.text), share };
	}
}

void finding_name_victims(struct finding *finding, const struct diagnosis *diagnosis,
			  const struct blame *blame)
{
	for (unsigned int key = 0; key < BLAME_KEYS; key++)
		if (keys[key] != BY_PID)
			finding_name_by(finding, diagnosis, blame, ROLE_VICTIM, keys[key],
					keys[key] == BY_PROCESS ? NAMED_PROCESS_SHARE : NAMED_SHARE);
}
