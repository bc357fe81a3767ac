from django.urls import path

from ratvec_site.pages.views import account, comparison, jobs, models, submit

urlpatterns = [
    path("", submit.submit_page, name="submit"),
    path("jobs/", jobs.job_list, name="jobs"),
    path("jobs/<uuid:job_id>/", jobs.job_page, name="job"),
    path("jobs/<uuid:job_id>/proteins/<int:record>/", jobs.protein_page, name="protein"),
    path("jobs/<uuid:job_id>/all/<str:facet>/", jobs.terms_page, name="terms"),
    path("jobs/<uuid:job_id>/results.<str:format>", jobs.download, name="download"),
    path("jobs/<uuid:job_id>/comparison/", comparison.page, name="comparison"),
    path("jobs/<uuid:job_id>/comparison/overview.svg", comparison.overview, name="overview-svg"),
    path("jobs/<uuid:job_id>/comparison/heat-map.svg", comparison.heat_map, name="heat-map-svg"),
    path("jobs/<uuid:job_id>/comparison/differences.tsv", comparison.differences, name="differences-tsv"),
    *(
        path(f"jobs/<uuid:job_id>/{action}/", jobs.act, {"action": action}, name=action)
        for action in jobs.ACTIONS
    ),
    path("models/", models.model_list, name="models"),
    path("models/<str:name>/<int:number>/", models.model_page, name="model"),
    path("account/", account.account_page, name="account"),
    path("account/sign-in/", account.SignIn.as_view(), name="sign-in"),
    path("account/sign-out/", account.sign_out, name="sign-out"),
    path("account/password/", account.ChangePassword.as_view(), name="password"),
    path("account/email/", account.choose_email, name="email"),
    path("account/tokens/<int:token_id>/revoke/", account.revoke_token, name="revoke-token"),
    path("admin/login/", account.admin_sign_in),
    # The admin's "view on site" would send staff to any job's secret address.
    path("admin/r/<path:target>", account.nowhere),
]
