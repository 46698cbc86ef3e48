package kube

import (
	"context"
	"regexp"
	"strconv"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/wfmend/wfmend/api/v1alpha1"
)

// The labels of the operator's Lease.
const (
	nameLabel        = "app.kubernetes.io/name"
	versionLabel     = "app.kubernetes.io/version"
	instanceIDLabel  = "wfmend.io/instance-id"
	namespaceLabel   = "wfmend.io/watched-namespace"
	modeLabel        = "wfmend.io/watched-mode"
	databaseLabel    = "wfmend.io/database"
	observeOnlyLabel = "wfmend.io/observe-only"
)

const appName = "wfmend"

// leaseClockSlack allows for the reader's clock being ahead of the operator's.
const leaseClockSlack = 30 * time.Second

// OperatorSettings are what an operator says of itself, in the labels of its leader-election Lease.
type OperatorSettings struct {
	Version    string `json:"version,omitempty"`
	InstanceID string `json:"instanceID,omitempty"`
	// Namespace is set if the operator watches only that one, in this Mode, whatever its label says.
	Namespace   string        `json:"watchedNamespace,omitempty"`
	Mode        v1alpha1.Mode `json:"watchedMode,omitempty"`
	ObserveOnly bool          `json:"observeOnly,omitempty"`
	// NoDatabase reports an operator that cannot read offloaded nodes.
	NoDatabase bool `json:"noDatabase,omitempty"`
}

var notInLabelValue = regexp.MustCompile(`[^A-Za-z0-9._-]`)

// Labels has every key, even for an empty value: a new leader overwrites labels, but removes none.
func (s OperatorSettings) Labels() map[string]string {
	version := notInLabelValue.ReplaceAllString(s.Version, "_")
	version = strings.Trim(version[:min(len(version), validation.LabelValueMaxLength)], "._-")
	if s.Namespace == "" {
		s.Mode = ""
	}
	return map[string]string{
		nameLabel: appName, versionLabel: version, instanceIDLabel: s.InstanceID,
		namespaceLabel: s.Namespace, modeLabel: string(s.Mode), observeOnlyLabel: strconv.FormatBool(s.ObserveOnly),
		databaseLabel: strconv.FormatBool(!s.NoDatabase),
	}
}

// Operator is an operator as its Lease shows it.
type Operator struct {
	OperatorSettings
	LeaseNamespace string    `json:"namespace,omitempty"`
	Lease          string    `json:"lease,omitempty"`
	Running        bool      `json:"running"`
	LastSeen       time.Time `json:"lastSeen,omitzero"`
}

// Operators lists those whose Lease is in a namespace, or in any for "".
func (c *Client) Operators(ctx context.Context, namespace string, now time.Time) ([]Operator, error) {
	selector := nameLabel + "=" + appName
	leases, err := listAs[coordinationv1.LeaseList](ctx, c, coordinationv1.SchemeGroupVersion.WithResource("leases"), namespace, selector)
	if err != nil {
		return nil, err
	}
	var operators []Operator
	for i := range leases.Items {
		operators = append(operators, operatorOf(&leases.Items[i], now))
	}
	return operators, nil
}

func operatorOf(lease *coordinationv1.Lease, now time.Time) Operator {
	renewed := ptr.Deref(lease.Spec.RenewTime, metav1.MicroTime{}).UTC()
	duration := time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
	held := ptr.Deref(lease.Spec.HolderIdentity, "") != ""
	return Operator{
		OperatorSettings: OperatorSettings{
			Version: lease.Labels[versionLabel], InstanceID: lease.Labels[instanceIDLabel],
			Namespace: lease.Labels[namespaceLabel], Mode: v1alpha1.Mode(lease.Labels[modeLabel]),
			ObserveOnly: lease.Labels[observeOnlyLabel] == "true", NoDatabase: lease.Labels[databaseLabel] == "false",
		},
		LeaseNamespace: lease.Namespace, Lease: lease.Name,
		Running: held && now.Before(renewed.Add(duration+leaseClockSlack)), LastSeen: renewed.Truncate(time.Second),
	}
}
