package monitoring

import (
	"slices"
	"strings"
	"testing"
)

type dashboard struct {
	Templating struct{ List []variable }
	Panels     []panel
}

type variable struct{ Name, Type, Query, AllValue string }

type panel struct {
	Type, Title string
	Datasource  struct{ UID string }
	Targets     []struct{ Expr string }
}

func readDashboard(t *testing.T) dashboard {
	t.Helper()
	return decode[dashboard](t, "config/monitoring/dashboard.json")
}

func (d dashboard) variable(t *testing.T, name string) variable {
	t.Helper()
	at := slices.IndexFunc(d.Templating.List, func(v variable) bool { return v.Name == name })
	if at < 0 {
		t.Fatalf("the dashboard has no variable %q", name)
	}
	return d.Templating.List[at]
}

func TestManualListsTheDashboardsRowsInOrder(t *testing.T) {
	rest, rows := string(read(t, manual)), 0
	for _, panel := range readDashboard(t).Panels {
		if panel.Type != "row" {
			continue
		}
		rows++
		var found bool
		if _, rest, found = strings.Cut(rest, "\n| "+panel.Title+" |"); !found {
			t.Fatalf("%s lacks the row %q, or has it earlier", manual, panel.Title)
		}
	}
	if rows != 6 {
		t.Errorf("the dashboard has %d rows, want 6", rows)
	}
}

func TestEveryPanelQueriesTheChosenDataSource(t *testing.T) {
	board := readDashboard(t)
	if v := board.variable(t, "datasource"); v.Type != "datasource" || v.Query != "prometheus" {
		t.Errorf("the variable does not choose among Prometheus data sources: %+v", v)
	}
	for _, panel := range board.Panels {
		if panel.Type != "row" && (panel.Datasource.UID != "${datasource}" || len(panel.Targets) == 0) {
			t.Errorf("%q has %d queries on %q", panel.Title, len(panel.Targets), panel.Datasource.UID)
		}
	}
}
