// Explore runs random Workflows on Argo's real controller beside wfmend, and fails if wfmend does any harm.
// docs/explore.md describes it.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/wfmend/wfmend/test/explore/scenario"
	"github.com/wfmend/wfmend/test/explore/simulate"
)

type options struct {
	simulate.Programs
	seeds, out                string
	parallel                  int
	wfmendRetries             float64
	traps, argoTwins, keepAll bool
	show, judge               bool
}

func main() {
	var o options
	pflag.StringVar(&o.ArgoBin, "argo-bin", "", "Folder with workflow-controller and argo")
	pflag.StringVar(&o.ArgoCRDs, "argo-crds", "", "Folder with the CRDs of the same release")
	pflag.StringVar(&o.Wfmend, "wfmend", "bin/wfmend", "The binary to test")
	pflag.StringVar(&o.seeds, "seeds", "", "One seed, or FIRST-LAST")
	pflag.StringVar(&o.out, "out", "bin/explore", "Folder for the runs that need a look")
	pflag.IntVar(&o.parallel, "parallel", 40, "Scenarios at a time; each has a controller of its own")
	pflag.Float64Var(&o.wfmendRetries, "wfmend-retries", 0.4, "Share of seeds whose first retry is wfmend's, and not Argo's")
	pflag.BoolVar(&o.traps, "traps", true, "Also run the traps")
	pflag.BoolVar(&o.argoTwins, "argo-twins", false, "Also compare each of Argo's own retries with a twin")
	pflag.BoolVar(&o.keepAll, "keep-all", false, "Also save the runs that need no look")
	pflag.BoolVar(&o.show, "show", false, "Print the scenarios, and run nothing")
	pflag.BoolVar(&o.judge, "judge", false, "Judge the saved runs whose folders are the arguments, and run nothing")
	pflag.Usage = func() {
		fmt.Fprint(os.Stderr, "Usage: explore [FLAGS] [SCENARIO.yaml...]\n", pflag.CommandLine.FlagUsages())
	}
	pflag.Parse()
	if err := o.run(pflag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "explore:", err)
		os.Exit(1)
	}
}

func (o *options) run(args []string) error {
	if o.judge {
		return judgeSaved(args)
	}
	scenarios, err := o.scenarios(args)
	if err != nil {
		return err
	}
	if o.show {
		return show(scenarios)
	}
	if err := o.check(); err != nil {
		return err
	}
	return o.playAll(scenarios)
}

func (o *options) check() error {
	if o.ArgoBin == "" || o.ArgoCRDs == "" {
		return errors.New("name the folders with Argo's binaries and CRDs; docs/explore.md says where to get them")
	}
	if o.parallel < 1 {
		return errors.New("--parallel must be at least 1")
	}
	for _, path := range []string{filepath.Join(o.ArgoBin, "workflow-controller"), filepath.Join(o.ArgoBin, "argo"), o.ArgoCRDs, o.Wfmend} {
		if _, err := os.Stat(path); err != nil {
			return err
		}
	}
	return nil
}

func (o *options) scenarios(files []string) (scenarios []*scenario.Scenario, err error) {
	if o.traps && !o.show {
		if scenarios, err = scenario.Traps(); err != nil {
			return nil, err
		}
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		parsed, err := scenario.Parse(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		scenarios = append(scenarios, parsed)
	}
	if o.seeds != "" {
		first, last, err := parseSeeds(o.seeds)
		if err != nil {
			return nil, err
		}
		for seed := first; seed <= last; seed++ {
			scenarios = append(scenarios, scenario.Generate(seed, o.wfmendRetries))
		}
	}
	if len(scenarios) == 0 {
		return nil, errors.New("there is nothing to run; give seeds or scenario files")
	}
	names := map[string]bool{}
	for _, each := range scenarios {
		if names[each.Name] {
			return nil, fmt.Errorf("two scenarios are named %s", each.Name)
		}
		names[each.Name] = true
	}
	return scenarios, nil
}

// maxSeeds would take days.
const maxSeeds = 100_000

func parseSeeds(text string) (first, last uint64, err error) {
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		to = from
	}
	first, firstErr := strconv.ParseUint(from, 10, 63)
	last, lastErr := strconv.ParseUint(to, 10, 63)
	if firstErr != nil || lastErr != nil || first > last || last-first >= maxSeeds {
		return 0, 0, fmt.Errorf("the seeds %q are not a number, or FIRST-LAST with up to %d seeds", text, maxSeeds)
	}
	return first, last, nil
}
