from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _
from unfold.admin import ModelAdmin
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget

from audit.admin.concurrent_edits import MergesEdits
from audit.database.storable import read_id
from audit.trail.events import Actor
from orders.errors import Refusal
from orders.models import Shop
from support.agent.claude.spending import CAPS
from support.models import Policy
from support.policy.preview import PREVIEWED, preview_policy
from support.policy.versions import change_policy
from support.tools.cards import describe
from support.tools.declaration import TOOLS

PREVIEW = "_preview"
LISTED = 100
APPROVAL = ["agent_approves", "supervisor_approves"]
SPENDING = ["spend_per_conversation", *CAPS]


class PolicyForm(forms.ModelForm[Policy]):
    disabled_tools = forms.MultipleChoiceField(
        label=_("Tools that are switched off"),
        help_text=_("The agent offers a person instead."),
        choices=lambda: [(name, name) for name in TOOLS],
        widget=UnfoldAdminCheckboxSelectMultipleWidget,
        required=False,
    )

    def clean(self) -> dict[str, Any]:
        """Limits that were saved the wrong way round must not hold up a change of mode."""
        agent, supervisor = map(self.cleaned_data.get, APPROVAL)
        changed = set(self.changed_data) & set(APPROVAL)
        if changed and agent is not None and supervisor is not None and supervisor < agent:
            message = _("A supervisor’s limit cannot be below a support agent’s, which is %s.")
            self.add_error("supervisor_approves", message % agent)
        return self.cleaned_data

    def is_valid(self) -> bool:
        """A preview stops the admin short of saving, and it shows the form again as it was typed."""
        return super().is_valid() and PREVIEW not in self.data


@admin.register(Policy)
class PolicyAdmin(MergesEdits, ModelAdmin):
    """Saving makes a new version. Earlier versions can be read, and never changed."""

    form = PolicyForm
    change_form_outer_before_template = "admin/support/policy/preview.html"
    counted_as = (_("version"), _("versions"))
    list_display = ["__str__", "mode", "saved_at", "saved_by"]
    fieldsets = [
        (None, {"fields": ["mode", "return_window_days", "proposal_minutes", "require_photo"]}),
        (
            _("The most that the agent may do without staff"),
            {
                "fields": [
                    "refund_per_order",
                    "refund_per_customer",
                    "refund_per_day",
                    "approval_above",
                ]
            },
        ),
        (_("Rollout"), {"fields": ["rollout_percent", "anomaly_ceiling"]}),
        (_("Approval"), {"fields": APPROVAL}),
        (
            _("The most to spend on Claude"),
            {
                "fields": SPENDING,
                "description": _(
                    "Past a cap, the embedded reader takes over. Supervisors hear at 80 percent "
                    "of a day’s or a month’s. With 0, Claude is not used."
                ),
            },
        ),
        (_("Privacy"), {"fields": ["retention_days"]}),
        (_("Tools"), {"fields": ["disabled_tools"]}),
    ]

    def get_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        """The defaults suit dollars, so each limit says what it is counted in."""
        form, currency = super().get_form(request, *args, **kwargs), Shop.load().currency
        for name, field in form.base_fields.items():
            if isinstance(field, forms.DecimalField):
                field.label = f"{field.label} ({'USD' if name in SPENDING else currency})"
        if request.method == "POST" and request.resolver_match:
            opened = read_id(request.resolver_match.kwargs["object_id"])
            form.opened_as = Policy.objects.filter(pk=opened).first()
        return form

    def lock_for_saving(self, row: Policy) -> Policy:
        """Whichever version the page opened with, its changes go on top of the latest."""
        return Policy.lock()

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        Policy.current()  # a new shop has no row until someone asks
        response: HttpResponse = super().changelist_view(request, extra_context)
        return response

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        form = context["adminform"].form
        context |= {"show_save_and_continue": False, "draft_key": "policy"}
        if (current := Policy.current()) != context["original"]:
            context["in_force"] = current
        if PREVIEW in request.POST and not form.errors:
            try:
                preview = preview_policy(form.instance)
            except Refusal:
                self.message_user(request, _("The store cannot be reached. Try again."), "error")
            else:
                others = [form[name].label for name in form.changed_data if name not in PREVIEWED]
                listed = [(describe(d.action), d) for d in preview.differences[:LISTED]]
                context |= {"preview": preview, "listed": listed, "not_previewed": others}
        response: HttpResponse = super().render_change_form(request, context, *args, **kwargs)
        return response

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Policy | None = None) -> bool:
        return super().has_change_permission(request) and obj in (None, Policy.current())

    def save_model(self, request: Any, obj: Policy, form: PolicyForm, change: bool) -> None:
        changes = {name: form.cleaned_data[name] for name in form.changed_data}
        obj.id = change_policy(actor=Actor.staff(request.user), **changes).id

    def response_change(self, request: HttpRequest, obj: Policy) -> HttpResponse:
        self.message_user(request, _("%(policy)s is now in force.") % {"policy": obj}, "success")
        return redirect("admin:support_policy_changelist")
