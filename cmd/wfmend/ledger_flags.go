package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/wfmend/wfmend/internal/repair"
)

// ledgerFlags pick among a ledger's entries.
type ledgerFlags struct {
	rules ruleList
	since moment
}

func newLedgerFlags(command *cobra.Command, verb string) *ledgerFlags {
	l := &ledgerFlags{}
	command.Flags().Var(&l.rules, "rule", verb+" only what these rules did")
	command.Flags().Var(&l.since, "since", verb+" only what was done since then, such as 3h, 7d or 2026-01-31")
	completeWith(command, "rule", ruleNames())
	return l
}

func (l *ledgerFlags) selection(command *cobra.Command) (repair.Selection, error) {
	if command.Flags().Changed("rule") && len(l.rules) == 0 {
		return repair.Selection{}, errors.New("--rule names no rule; leave it out to take them all")
	}
	return repair.Selection{Rules: l.rules, Since: l.since.Time}, nil
}
