from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth.signals import user_login_failed
from django.utils.translation import gettext_lazy as _
from unfold.forms import AuthenticationForm
from unfold.widgets import UnfoldAdminTextInputWidget

from escalations.staff.signin.devices import accepts, device_of
from escalations.staff.signin.enrolment import EnrolmentNeeded
from escalations.staff.signin.requirement import needs_two_step

WRONG_CODE = _("That code isn’t right, or has been used. Wait for the next one.")


def code_field(**options: Any) -> forms.CharField:
    attrs = {"autocomplete": "one-time-code", "inputmode": "numeric", "autofocus": True}
    widget = UnfoldAdminTextInputWidget(attrs)
    label = _("Code from your authenticator app")
    return forms.CharField(label=label, max_length=40, widget=widget, **options)


class CodeForm(forms.Form):
    code = code_field()


class SignInForm(AuthenticationForm):
    """Asks for a code once the password is right, if the account has two-step sign-in."""

    code = code_field(required=False, help_text=_("Or one of your recovery codes."))
    wants_code = False

    def clean(self) -> dict[str, Any]:
        try:
            super().clean()
            self._check_code()
        except forms.ValidationError as error:
            if getattr(self.request, "axes_locked_out", False):
                message = _("Too many wrong tries. Please try again in %(minutes)d minutes.")
                minutes = settings.AXES_COOLOFF_TIME.total_seconds() // 60
                raise forms.ValidationError(message % {"minutes": minutes}) from error
            raise
        return dict(self.cleaned_data)

    def _check_code(self) -> None:
        user = self.get_user()
        if user is None:
            return
        if (device := device_of(user)) is None:
            if needs_two_step(user):
                raise EnrolmentNeeded(user)  # past Django's view, which would sign them in
            return
        self.wants_code = self.fields["password"].widget.render_value = True
        del self.fields["username"].widget.attrs["autofocus"]
        if not (code := self.cleaned_data.get("code")):
            raise forms.ValidationError(_("Now enter the code from your authenticator app."))
        if not accepts(user, code):
            credentials = {"username": self.cleaned_data["username"]}
            user_login_failed.send(__name__, credentials=credentials, request=self.request)
            raise forms.ValidationError(WRONG_CODE)
        user.otp_device = device
