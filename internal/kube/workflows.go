// Package kube reads and patches Workflows on an API server as raw JSON, and reads what goes with them.
package kube

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	eventsv1client "k8s.io/client-go/kubernetes/typed/events/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
)

const (
	// PageSize is the number of objects in one page of a list.
	PageSize         = 100
	bufferedPageSize = 50
	fieldManager     = "wfmend"
	onlyMetadata     = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
)

var throttledBackoff = wait.Backoff{Steps: 4, Duration: 500 * time.Millisecond, Factor: 2}

// Client is a cluster as a mend.Source.
type Client struct {
	// SlowVisits makes List read each page whole first, for a caller who may wait on a pager or a
	// database: the server ends a response that stays open for a minute.
	SlowVisits bool

	Core     corev1client.CoreV1Interface
	Dynamic  dynamic.Interface
	Metadata metadata.Interface
	events   eventsv1client.EventsV1Interface
	raw      rest.Interface
	// keepsLedgers has the namespaces whose last reply had the ledger that was sent.
	keepsLedgers sync.Map
}

// NewClient sets no rate limit of its own: the callers limit their writes.
func NewClient(config *rest.Config) (*Client, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	raw, rawErr := discovery.NewDiscoveryClientForConfigAndClient(config, httpClient)
	dyn, dynErr := dynamic.NewForConfigAndClient(config, httpClient)
	meta, metaErr := metadata.NewForConfigAndClient(config, httpClient)
	config.ContentType = runtime.ContentTypeProtobuf
	core, coreErr := corev1client.NewForConfigAndClient(config, httpClient)
	events, eventsErr := eventsv1client.NewForConfigAndClient(config, httpClient)
	if err := errors.Join(rawErr, dynErr, metaErr, coreErr, eventsErr); err != nil {
		return nil, err
	}
	return &Client{Core: core, Dynamic: dyn, Metadata: meta, events: events, raw: raw.RESTClient()}, nil
}

func workflows(request *rest.Request, namespace string) *rest.Request {
	return request.AbsPath("apis", argo.Workflows.Group, argo.Workflows.Version).
		NamespaceIfScoped(namespace, namespace != "").Resource(argo.Workflows.Resource)
}

// body keeps the API server's own message, which Result.Raw drops.
func body(result rest.Result) ([]byte, error) {
	if err := result.Error(); err != nil {
		return nil, err
	}
	return result.Raw()
}

// Get reads one Workflow.
func (c *Client) Get(ctx context.Context, key types.NamespacedName) ([]byte, error) {
	return body(workflows(c.raw.Get(), key.Namespace).Name(key.Name).Do(ctx))
}

// GetCached reads one Workflow, no older than a version, from the API server's cache. That spares the
// server a read from etcd and its decoding.
func (c *Client) GetCached(ctx context.Context, key types.NamespacedName, version string) ([]byte, error) {
	return body(workflows(c.raw.Get(), key.Namespace).Name(key.Name).Param("resourceVersion", version).Do(ctx))
}

// Reload implements mend.Source.
func (c *Client) Reload(ctx context.Context, workflow *argo.Workflow) ([]byte, error) {
	return c.Get(ctx, workflow.Key())
}

// Patch implements mend.Source. A mutating webhook may strip the ledger, and the repair would then land without its
// record. So a namespace takes no ledger until a dry run has kept one, at first and after each reply that lacks it.
func (c *Client) Patch(ctx context.Context, workflow *argo.Workflow, patch []byte) (string, error) {
	ledger := ledgerOf(patch)
	if _, keeps := c.keepsLedgers.Load(workflow.Namespace); !keeps && ledger != "" {
		if err := c.DryRunPatch(ctx, workflow, patch); err != nil {
			return "", err
		}
		c.keepsLedgers.Store(workflow.Namespace, true)
	}
	reply, err := sendPatch(ctx, func() *rest.Request { return c.patchRequest(workflow, patch) })
	if err != nil {
		return "", err
	}
	patched, err := argo.DecodeMetadata(reply)
	if err != nil {
		return "", err
	}
	if lacksLedger(patched, ledger) {
		c.keepsLedgers.Delete(workflow.Namespace)
		return patched.ResourceVersion, fmt.Errorf("the change was stored, but cannot be undone: %w", mend.ErrLedgerDropped)
	}
	return patched.ResourceVersion, nil
}

// DryRunPatch has the API server and its admission rules check a patch without storing it.
func (c *Client) DryRunPatch(ctx context.Context, workflow *argo.Workflow, patch []byte) error {
	reply, err := sendPatch(ctx, func() *rest.Request { return c.patchRequest(workflow, patch).Param("dryRun", metav1.DryRunAll) })
	if err != nil {
		return err
	}
	patched, err := argo.DecodeMetadata(reply)
	if err == nil && lacksLedger(patched, ledgerOf(patch)) {
		return fmt.Errorf("%w: %w", mend.ErrRefused, mend.ErrLedgerDropped)
	}
	return err
}

func ledgerOf(patch []byte) string {
	sent, _ := argo.DecodeMetadata(patch) // A patch without metadata has no ledger.
	return sent.Annotations[v1alpha1.LedgerAnnotation]
}

func lacksLedger(result argo.Metadata, sent string) bool {
	return sent != "" && result.Annotations[v1alpha1.LedgerAnnotation] != sent
}

func (c *Client) patchRequest(workflow *argo.Workflow, patch []byte) *rest.Request {
	return workflows(c.raw.Patch(types.MergePatchType), workflow.Namespace).Name(workflow.Name).
		Param("fieldManager", fieldManager).SetHeader("Accept", onlyMetadata).Body(patch)
}

// sendPatch repeats only a request that the server turned away unread. client-go would also repeat one
// that may have landed, and a conflict could then not tell our own patch from another writer's.
func sendPatch(ctx context.Context, request func() *rest.Request) (reply []byte, err error) {
	err = retry.OnError(throttledBackoff, apierrors.IsTooManyRequests, func() (err error) {
		reply, err = body(request().MaxRetries(0).Do(ctx))
		return err
	})
	var status *apierrors.StatusError
	switch {
	case apierrors.IsConflict(err):
		return nil, mend.ErrConflict
	case tooLarge(err):
		return nil, fmt.Errorf("%w: %w", mend.ErrTooLarge, err)
	case errors.As(err, &status) && status.ErrStatus.Code < http.StatusInternalServerError:
		return nil, fmt.Errorf("%w: %w", mend.ErrRefused, err)
	}
	return reply, err
}

// tooLarge knows the refusals of the API server, of etcd, of the gRPC client between them, and of the
// limit on annotations. The middle two come as plain internal errors.
func tooLarge(err error) bool {
	if err == nil {
		return false
	}
	text := err.Error()
	return apierrors.IsRequestEntityTooLargeError(err) ||
		strings.Contains(text, "request is too large") || strings.Contains(text, "message larger than max") ||
		apierrors.IsInvalid(err) && strings.Contains(text, "metadata.annotations: Too long")
}

// List visits the Workflows of a namespace, or of all for "", one at a time and so in flat memory. The
// JSON is valid only during the visit.
func (c *Client) List(ctx context.Context, namespace, selector string, visit func(raw []byte) error) error {
	for next := ""; ; {
		page, err := c.page(ctx, workflows(c.raw.Get(), namespace).Param("labelSelector", selector).Param("continue", next))
		if resumed := resumeAfterExpiry(err); resumed != "" {
			next = resumed
			continue
		}
		if err != nil {
			return err
		}
		next, err = visitPage(page, visit)
		_ = page.Close() // Everything of use has been read.
		if err != nil || next == "" {
			return err
		}
	}
}

func (c *Client) page(ctx context.Context, request *rest.Request) (io.ReadCloser, error) {
	if !c.SlowVisits {
		return request.Param("limit", strconv.Itoa(PageSize)).Stream(ctx)
	}
	page, err := body(request.Param("limit", strconv.Itoa(bufferedPageSize)).Do(ctx))
	return io.NopCloser(bytes.NewBuffer(page)), err
}

// resumeAfterExpiry returns the token that goes on from the same place in a newer snapshot.
func resumeAfterExpiry(err error) string {
	var status *apierrors.StatusError
	if errors.As(err, &status) && status.ErrStatus.Code == http.StatusGone {
		return status.ErrStatus.Continue
	}
	return ""
}

func visitPage(page io.Reader, visit func(raw []byte) error) (next string, err error) {
	decoder := jsontext.NewDecoder(page, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var list struct {
		Metadata metav1.ListMeta `json:"metadata"`
		Items    []streamed      `json:"items"`
	}
	var visitErr error
	err = json.UnmarshalDecode(decoder, &list, json.WithUnmarshalers(json.UnmarshalFunc(func(raw []byte, _ *streamed) error {
		visitErr = visit(raw)
		return visitErr
	})))
	if visitErr != nil {
		return "", visitErr
	}
	return list.Metadata.Continue, err
}

// streamed stands for an item that is visited and not kept.
type streamed struct{}

// Serves reports whether the API server has an API group, which anyone may ask.
func (c *Client) Serves(ctx context.Context, group, version string) (bool, error) {
	err := c.raw.Get().AbsPath("apis", group, version).Do(ctx).Error()
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

// InstanceSelector follows Argo: without an id, only what lacks the label belongs to the instance.
func InstanceSelector(id string) string {
	if id == "" {
		return "!" + argo.InstanceLabel
	}
	return argo.InstanceLabel + "=" + id
}
