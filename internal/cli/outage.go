package cli

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/nodestore"
)

// maxUntriedNamed keeps the list of what was not tried to a line or two.
const maxUntriedNamed = 5

// isOutage reports a failure of the API server or the database, which every further Workflow would meet too.
func isOutage(err error) bool {
	var status *apierrors.StatusError
	switch {
	case errors.Is(err, mend.ErrTooLarge):
		return false
	case errors.As(err, &status):
		// A webhook may serve only some namespaces.
		return status.ErrStatus.Code >= http.StatusInternalServerError && !strings.Contains(err.Error(), "webhook")
	}
	return errors.As(err, new(net.Error)) || errors.Is(err, context.DeadlineExceeded) ||
		errors.Is(err, nodestore.ErrUnavailable) || errors.Is(err, driver.ErrBadConn)
}

// noteStop says what is left of a plan that ends early. The summary that follows says what was done.
func (j *Job) noteStop(untried []planned) {
	if len(untried) == 0 {
		return
	}
	var names []string
	for _, p := range untried[:min(len(untried), maxUntriedNamed)] {
		names = append(names, p.workflow.Key().String())
	}
	if more := len(untried) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	j.Terminal.Note("Stopped with %s not tried: %s.", plural(len(untried), "Workflow"), strings.Join(names, ", "))
}
