package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/database"
)

// ruleList is a flag that names rules.
type ruleList []v1alpha1.Rule

func ruleNames() (names []string) {
	for _, rule := range v1alpha1.Rules() {
		names = append(names, string(rule))
	}
	return names
}

func (l *ruleList) Set(text string) error {
	for name := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
		if !slices.Contains(ruleNames(), name) {
			return fmt.Errorf("%q is none of %s", name, strings.Join(ruleNames(), ", "))
		}
		*l = append(*l, v1alpha1.Rule(name))
	}
	return nil
}

func (l *ruleList) String() string { return strings.Trim(fmt.Sprint(*l), "[]") }
func (*ruleList) Type() string     { return "rules" }

// moment is a flag that takes a time, a date, or how long ago.
type moment struct{ time.Time }

func (m *moment) Set(text string) error {
	ago, err := time.ParseDuration(text)
	if days, daysErr := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); daysErr == nil && strings.HasSuffix(text, "d") {
		ago, err = time.Duration(days)*24*time.Hour, nil
	}
	if err == nil && ago >= 0 {
		m.Time = time.Now().Add(-ago)
		return nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if m.Time, err = time.Parse(layout, text); err == nil {
			return nil
		}
	}
	return errors.New("must be a duration such as 3h or 7d, a date in UTC such as 2026-01-31, or an RFC 3339 time")
}

func (m *moment) String() string {
	if m.IsZero() {
		return ""
	}
	return m.Format(time.RFC3339)
}

func (*moment) Type() string { return "time" }

// writeLimits are the flags that pace writes.
type writeLimits struct {
	perSecond     float64
	rearchive     bool
	maxRearchives int
}

func (w *writeLimits) bind(flags *pflag.FlagSet) {
	flags.Float64Var(&w.perSecond, "max-repairs-per-second", 20, "Most Workflows to write in a second; 0 lifts the limit")
	flags.BoolVar(&w.rearchive, "rearchive", true, "Have Argo archive a changed Workflow again, if it had archived it")
	flags.IntVar(&w.maxRearchives, "max-rearchives", 100, "Most changed Workflows that may wait for Argo's archiver; 0 lifts the limit")
}

func (w *writeLimits) validate() error {
	if !(w.perSecond >= 0) || w.maxRearchives < 0 {
		return errors.New("--max-repairs-per-second and --max-rearchives must not be negative")
	}
	return nil
}

// databaseOptions has no flag for the URL itself, which would show its password in the process list.
type databaseOptions struct {
	urlFile, cluster, table string
}

func (d *databaseOptions) bind(flags *pflag.FlagSet) {
	flags.StringVar(&d.urlFile, "database-url-file", "", "File with the URL of Argo's database; the default is $"+database.URLVariable)
	flags.StringVar(&d.cluster, "database-cluster-name", "default", "Argo's persistence.clusterName")
	flags.StringVar(&d.table, "database-table", "argo_workflows", "Argo's tableName, which holds offloaded nodes")
}

// open returns nils if no database is configured.
func (d *databaseOptions) open() (*database.DB, *database.Offloads, error) {
	url, err := database.ReadURL(d.urlFile)
	if url == "" {
		return nil, nil, err
	}
	db, err := database.Open(url, d.cluster)
	if err != nil {
		return nil, nil, err
	}
	offloads, err := db.Offloads(d.table)
	if err != nil {
		return nil, nil, err
	}
	return db, offloads, nil
}
